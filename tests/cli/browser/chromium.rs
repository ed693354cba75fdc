//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Project;

/// It reads from descriptor 3 and writes to 4. Its own sandbox cannot start in most containers.
const START: &str = "exec chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run \
    --disable-background-networking --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \
    --remote-debugging-pipe --user-data-dir=\"$0\" about:blank 3<&0 4>&1 </dev/null &>/dev/null";

pub struct Chromium {
    child: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    /// Exceptions, and what the page's policy blocked.
    pub complaints: Vec<Value>,
}

impl Chromium {
    pub fn start(project: &Project) -> Self {
        project.shell("chromium --version");
        let mut command = Command::new("bash");
        command.args(["-c", START]).arg(project.path("profile")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (output, (sender, messages)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output
                .split(0)
                .map_while(Result::ok)
                .try_for_each(|message| sender.send(serde_json::from_slice(&message).unwrap()))
        });
        let mut browser = Self { child, messages, session: None, calls: 0, complaints: Vec::new() };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        browser.call("Runtime.enable", json!({}));
        browser.call("Log.enable", json!({}));
        browser.resize(1400);
        browser
    }

    pub fn resize(&mut self, width: u32) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    pub fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url}));
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))["result"]["value"]
            .take()
    }

    /// Waits for `words` in the first visible element that matches, and gives all its text.
    #[track_caller]
    pub fn sees(&mut self, selector: &str, words: &str) -> String {
        let expression =
            format!("[...document.querySelectorAll({selector:?})].find(node => node.checkVisibility())?.innerText");
        let mut text = String::new();
        for _ in 0..1200 {
            text = self.evaluate(&expression).as_str().unwrap_or_default().to_owned();
            if text.contains(words) {
                return text;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        panic!("`{words}` never came in {selector}:\n{text}\n{:?}", self.complaints);
    }

    pub fn types(&mut self, text: &str) {
        text.chars().for_each(|key| self.presses(&key.to_string()));
    }

    pub fn presses(&mut self, key: &str) {
        let (text, code) = match key {
            "Enter" => ("\r", 13),
            "Escape" => ("", 27),
            " " => (" ", 32),
            "Tab" => ("", 9),
            letter => (letter, 0),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code}),
            );
        }
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(Duration::from_secs(120)).expect("Chromium does not answer");
            if message["id"] == self.calls {
                return message["result"].take();
            }
            if message["method"] == "Runtime.exceptionThrown" || message["params"]["entry"]["level"] == "error" {
                self.complaints.push(message);
            }
        }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Closing the pipe, as waiting does first, ends it with all its helpers.
        let _ = self.child.wait();
    }
}
