//! Opening a page in a headless browser.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

/// These keep the browser off the network, and let the page's timers run out at once.
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --window-size=1300,800 --virtual-time-budget=20000 --dump-dom";

/// These keep Firefox off the network, let it play unasked, and let a page print.
const PREFERENCES: &str = r#"user_pref("network.dns.disabled", true); user_pref("media.autoplay.default", 0);
    user_pref("browser.dom.window.dump.enabled", true);"#;

fn installed(names: &[&str]) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).find(|path| path.is_file())
}

/// Chromium will not start its sandbox as root, who then owns what the test makes.
fn is_root(_own_folder: &Path) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::uid(&_own_folder.metadata().unwrap()) == 0;
    #[cfg(not(unix))]
    false
}

/// What `script`, the body of an async function, returns once the page is ready. It may call the functions of
/// `driver.js`. Any script error or blocked request fails the test.
pub fn drive(page: &str, script: &str) -> Value {
    let browser = installed(&["chromium", "chromium-browser", "google-chrome"]).expect("Chromium is on PATH");
    let folder = tempfile::tempdir().unwrap();
    let path = with_driver(page, script, folder.path());
    let mut command = Command::new(browser);
    command.args(FLAGS.split_whitespace()).args(is_root(folder.path()).then_some("--no-sandbox"));
    let output =
        command.arg(format!("--user-data-dir={}", folder.path().join("profile").display())).arg(path).output().unwrap();

    outcome(&String::from_utf8_lossy(&output.stdout), &String::from_utf8_lossy(&output.stderr))
}

/// The same in Firefox, whose clock is the real one.
pub fn drive_firefox(page: &str, script: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("user.js"), PREFERENCES).unwrap();
    let mut command = Command::new(installed(&["firefox", "firefox-esr"]).expect("Firefox is on PATH"));
    command.args(["--headless", "--no-remote", "--profile"]).arg(folder.path()).arg(with_driver(
        page,
        script,
        folder.path(),
    ));
    let mut firefox = command.env("HOME", folder.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (printed, (sender, receiver)) = (BufReader::new(firefox.stdout.take().unwrap()), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        sender.send(printed.lines().map_while(Result::ok).find(|line| line.contains("<output>")))
    });
    let line = receiver.recv_timeout(Duration::from_secs(120));
    firefox.kill().and_then(|()| firefox.wait()).unwrap();
    outcome(&line.ok().flatten().unwrap_or_default(), "Firefox printed nothing")
}

fn with_driver(page: &str, script: &str, folder: &Path) -> PathBuf {
    let driver = format!("<script>{}\nasync function test() {{ {script} }}</script></head>", include_str!("driver.js"));
    let path = folder.join("page.html");
    std::fs::write(&path, page.replacen("</head>", &driver, 1)).unwrap();
    path
}

fn outcome(dump: &str, complaints: &str) -> Value {
    let found = dump.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let (text, _) = found.unwrap_or_else(|| panic!("the page never became ready: {complaints}"));
    let outcome: Value =
        serde_json::from_str(&text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")).unwrap();
    assert_eq!(outcome["errors"], serde_json::json!([]));
    outcome["result"].clone()
}
