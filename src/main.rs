use std::process::ExitCode;

fn main() -> ExitCode {
    vaudit::main(std::env::args_os())
}
