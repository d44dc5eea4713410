//! The real program in a pseudo-terminal: what it does to the terminal, and how it ends.

use rustix::{
    fs::{Mode, OFlags},
    process::{Pid, Signal, kill_process},
    termios::{Action, LocalModes, tcflow, tcgetattr},
};

use crate::{
    journey::{SMALL, small_bag},
    pty::Pty,
    support::{FONDS, Scratch},
    vast::write_vast_tar,
};

fn one_bag() -> Scratch {
    let scratch = Scratch::new();
    scratch.package("a.zip", &small_bag());
    scratch
}

/// At the point where the scan is over and the package has been opened.
fn started(scratch: &Scratch, environment: &[(&str, &str)]) -> Pty {
    let mut pty = Pty::start(scratch.command(FONDS), SMALL, environment);
    pty.frame("the end of the scan", |screen| screen.contains("unpacked") && !screen.contains("Scan"));
    assert!(pty.screen().alternate_screen());
    pty
}

#[track_caller]
fn assert_restored(pty: &Pty) {
    let screen = pty.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert!(tcgetattr(&*pty.master).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO));
}

#[test]
fn quitting_and_ctrl_c_restore_the_terminal_and_exit_0() {
    for key in ["q", "\x03"] {
        let scratch = one_bag();
        let mut pty = started(&scratch, &[]);
        assert_eq!(pty.send("v").shows("Verify: 1 intact").send(key).ends(), Some(0));
        assert_restored(&pty);
    }
}

#[test]
fn sigterm_restores_the_terminal_and_leaves_no_partial_zip() {
    let scratch = Scratch::new();
    write_vast_tar(&scratch.path("vast.tar"));
    let mut pty = started(&scratch, &[]);
    pty.send("r\r").shows("1 planned").send("\r").shows(" left");
    kill_process(Pid::from_child(&pty.process.0), Signal::TERM).unwrap();
    assert_eq!(pty.ends(), Some(143));
    assert_restored(&pty);
    assert_eq!(std::fs::read_dir(scratch.path("repacked")).unwrap().count(), 0);
}

#[test]
fn sigterm_ends_it_although_the_terminal_takes_no_output() {
    let scratch = one_bag();
    let mut pty = started(&scratch, &[]);
    let name = rustix::pty::ptsname(&*pty.master, Vec::new()).unwrap();
    let terminal = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY, Mode::empty()).unwrap();
    tcflow(&terminal, Action::OOff).unwrap();
    pty.send("?");
    kill_process(Pid::from_child(&pty.process.0), Signal::TERM).unwrap();
    drop(terminal);
    assert_eq!(pty.ends(), Some(143));
}

#[test]
fn ctrl_z_hands_the_terminal_back_until_the_program_is_resumed() {
    let scratch = one_bag();
    let mut shell = scratch.command("sh");
    shell.args(["-mc", "fonds; echo back in the shell; read line; fg"]);
    let mut pty = Pty::start(shell, SMALL, &[]);
    pty.shows("a.zip")
        .send("\x1a")
        .until("the shell", |pty| pty.screen().contents().contains("back in the shell"));
    assert_restored(&pty);
    assert_eq!(pty.send("\n").shows("a.zip").send("q").ends(), Some(0));
}

#[test]
fn a_hang_up_ends_the_program_and_keeps_finished_results() {
    let scratch = one_bag();
    write_vast_tar(&scratch.path("vast.tar"));
    let mut pty = started(&scratch, &[]);
    pty.send("vjv").shows("1 intact").shows(" left");
    assert!(pty.hang_up().0.wait().unwrap().code().is_some_and(|status| status != 101));
    assert_eq!(scratch.json("history .").only()["verdict"], "intact");
}

/// The test program runs itself as the one that panics.
#[test]
fn a_panic_restores_the_terminal_before_its_message() {
    if std::env::var_os("FONDS_TEST_PANIC").is_some() {
        let _screen = fonds::tui::Screen::enter().unwrap();
        panic!("on purpose");
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["a_panic_restores_the_terminal", "--nocapture"]);
    let mut pty = Pty::start(command, (80, 60), &[("FONDS_TEST_PANIC", "1"), ("RUST_BACKTRACE", "0")]);
    assert_eq!(pty.ends(), Some(101));
    assert_restored(&pty);
    assert!(pty.screen().contents().contains("on purpose"));
}

#[test]
fn a_path_that_does_not_exist_is_said_on_a_restored_terminal() {
    let scratch = Scratch::new();
    let mut command = scratch.command(FONDS);
    command.arg("./nowhere");
    let mut pty = Pty::start(command, SMALL, &[]);
    assert_eq!(pty.ends(), Some(2));
    assert_restored(&pty);
    assert!(pty.screen().contents().contains("fonds: ./nowhere: "));
}

#[test]
fn idle_it_sends_nothing() {
    let scratch = one_bag();
    let mut pty = started(&scratch, &[]);
    pty.send("\r2").shows("two.txt");
    // Silence can only be watched for a while. One late frame may be on its way; a timer would send several.
    let frames = |pty: &Pty| bstr::ByteSlice::find_iter(&pty.output[..], "\x1b[?2026l").count();
    let before = frames(&pty);
    std::thread::sleep(std::time::Duration::from_millis(1200));
    assert!(frames(pty.catch_up()) <= before + 1);
}

#[test]
fn a_path_goes_to_the_clipboard_and_pasted_text_is_no_command() {
    let scratch = one_bag();
    let mut pty = started(&scratch, &[]);
    pty.send("\x1b[200~q\x1b[201~y").shows("Copied ./a.zip");
    assert!(String::from_utf8_lossy(&pty.output).contains("\x1b]52;c;Li9hLnppcA=="));
    pty.send("/\x1b[200~a.z\x1b[201~").shows("/a.z ");
}

#[test]
fn no_color_and_the_c_locale_are_heeded() {
    let scratch = one_bag();
    let mut pty = started(&scratch, &[("NO_COLOR", "1"), ("LC_ALL", "C")]);
    pty.send("v").shows("+ intact");
    assert!(pty.output.is_ascii() && !String::from_utf8_lossy(&pty.output).contains("38;5"));
    assert!(pty.screen().cell(3, 5).unwrap().inverse());
}

#[cfg(feature = "pictures")]
#[test]
fn a_terminal_that_has_sixels_gets_them() {
    let mut command = Scratch::new().command(FONDS);
    command.current_dir(crate::support::project("fixtures/collection/maps")).arg("--no-ledger");
    ["TERM_PROGRAM", "WEZTERM_EXECUTABLE", "KONSOLE_VERSION"]
        .iter()
        .for_each(|name| _ = command.env_remove(name));
    let mut pty = Pty::start_with_pixels(command, SMALL, (10, 20), &[]);
    pty.until("the query", |pty| pty.output.ends_with(b"\x1b[5n"));
    pty.send("\x1b[?62;4c\x1b[6;20;10t\x1b[0n")
        .shows("parish-maps")
        .send("\r2")
        .shows("sheet-01")
        .send("/sheet\r\r")
        .shows("TIFF");
    assert!(String::from_utf8_lossy(&pty.output).contains("\x1bP"));
}
