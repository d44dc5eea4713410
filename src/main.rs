//! The `fonds` program.

fn main() -> std::process::ExitCode {
    fonds::cli::main()
}
