# Builds, tries and releases vaudit when a version tag is pushed. docs/installing.md gives the steps.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  MATURIN: maturin==1.17.3
  ZIG: ziglang==0.17.1

jobs:
  source:
    name: Check the tag and pack the source
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: |
          version=$(action/version.sh)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml has version $version."
            exit 1
          fi
      - name: Pack the sdist and the schemas
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          .ci/venv "$RUNNER_TEMP/tools" "$MATURIN"
          "$RUNNER_TEMP/tools/bin/maturin" sdist --out dist/python
          cp schemas/*.json dist
      - uses: actions/upload-artifact@v7
        with:
          name: source
          path: dist
          if-no-files-found: error

  build:
    name: Build for ${{ matrix.target }}
    needs: source
    # Each target is built on a machine of its own kind, so that its wheel can be run there.
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build the wheel
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          options=(--release --target "$TARGET" --out dist/python)
          tools=("$MATURIN")
          if [ "$RUNNER_OS" = Linux ]; then
            # Zig links against glibc 2.17, whichever version the runner has.
            options+=(--zig --compatibility manylinux2014)
            tools+=("$ZIG")
          fi
          .ci/venv "$RUNNER_TEMP/tools" "${tools[@]}"
          PATH=$RUNNER_TEMP/tools/bin:$PATH maturin build "${options[@]}"
      - name: Install the wheel, and pack its binary
        run: |
          .ci/venv "$RUNNER_TEMP/user" --no-index dist/python/*.whl
          echo "$RUNNER_TEMP/user/bin" >>"$GITHUB_PATH"
          tar -czf "dist/vaudit-${GITHUB_REF_NAME#v}-$TARGET.tar.gz" LICENSE -C "$RUNNER_TEMP/user/bin" vaudit
      - name: Try the wheel
        run: |
          test "$(vaudit --version)" = "vaudit ${GITHUB_REF_NAME#v}"
          vaudit check --static fixtures/demo/careful/tasks
      # GitHub's Macs have no container engine, so they cannot run a verifier.
      - name: Run the demo
        if: runner.os == 'Linux'
        run: |
          .ci/install bwrap:bubblewrap git python3 node:nodejs
          # Ubuntu otherwise denies bubblewrap its user namespace.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          cd "$RUNNER_TEMP"
          vaudit demo
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    name: Make the GitHub release
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write # This makes the release.
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Add the checksums, and attach every file
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mv python/* .
          rmdir python
          files=(*)
          sha256sum "${files[@]}" >SHA256SUMS
          options=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME != *-* ]] || options+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${options[@]}" "${files[@]}" SHA256SUMS

  pypi:
    name: Publish to PyPI
    needs: release
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # PyPI trusts this workflow's identity, so no secret is stored.
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: dist/python
