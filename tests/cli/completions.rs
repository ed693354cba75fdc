use crate::support::Project;

#[test]
fn bash_completes_commands_options_and_their_values() {
    let project = Project::new();
    project.write("completions", project.vaudit("completions bash").exits(0).stdout);
    let complete = |line: &str| {
        project.shell(&format!(
            r#"source completions; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _vaudit vaudit "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        ))
    };
    assert_eq!(complete("vaudit che"), "check");
    assert_eq!(complete("vaudit check --mut"), "--mutants");
    assert_eq!(complete("vaudit run --sandbox d"), "docker");
    project.vaudit("completions fish").exits(0).says("complete -c vaudit");
}
