name: vaudit
description: Check the verifiers of coding-agent benchmark tasks before release

inputs:
  tasks:
    description: Folders of tasks or files of rows, one a line. Wildcards are expanded
    default: tasks
  args:
    description: More options for vaudit. Quotes group words, and nothing is expanded
    default: ""
  out:
    description: The folder for the results, which nothing else may write to
    default: vaudit-check
  changed-only:
    description: Whether a pull request checks only the tasks that it changes
    default: "true"
  shard:
    description: Check only this share of the tasks, such as 2/4
    default: ""
  join:
    description: Join these shards' folders instead of checking tasks, one a line. Wildcards are expanded
    default: ""
  public:
    description: Whether to keep the text of findings out of the job summary and the log
    default: "false"
  cache:
    description: Whether to restore and save the folder of results
    default: "true"
  binary:
    description: The path of a wheel, a tar.gz archive or a binary, to install instead of the action's own release
    default: ""
  token:
    description: Fetches a pull request's history if the checkout kept no credentials
    default: ${{ github.token }}

outputs:
  exit-code:
    description: The exit code of vaudit
    value: ${{ steps.check.outputs.exit-code }}
  report:
    description: The path of the full report, or nothing if this run wrote none
    value: ${{ steps.check.outputs.report }}
  sarif:
    description: The path of the SARIF file, or nothing if this run wrote none
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: install
      name: Install vaudit
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY: ${{ inputs.binary }}

    - id: base
      name: Find the pull request's base
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/find-base.sh"'
      env:
        INPUT_CHANGED_ONLY: ${{ inputs.changed-only }}
        INPUT_JOIN: ${{ inputs.join }}
        INPUT_TOKEN: ${{ inputs.token }}

    - id: cache
      name: Name the cache
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/name-cache.sh"'
      env:
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_JOIN: ${{ inputs.join }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_TASKS: ${{ inputs.tasks }}

    - name: Restore earlier results
      if: steps.cache.outputs.key
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.out }}
        key: ${{ steps.cache.outputs.key }}
        restore-keys: ${{ steps.cache.outputs.prefix }}

    - id: check
      name: Run vaudit
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/check.sh"'
      env:
        BASE_COMMIT: ${{ steps.base.outputs.commit }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_JOIN: ${{ inputs.join }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_PUBLIC: ${{ inputs.public }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_TASKS: ${{ inputs.tasks }}

    # The runs of a check that failed or was cancelled save the next one as much time as any.
    - name: Save the results
      if: always() && steps.cache.outputs.key
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.out }}
        key: ${{ steps.cache.outputs.key }}
