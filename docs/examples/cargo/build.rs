// SPDX-License-Identifier: MIT
use std::process::{Command, Stdio};

/// Passes each line that therock-config prints to the linker.
fn link_with(options: &[&str]) {
    let answer = Command::new("therock-config")
        .args(options)
        .stderr(Stdio::inherit())
        .output()
        .expect("cannot run therock-config");
    assert!(answer.status.success(), "therock-config failed");
    for flag in String::from_utf8(answer.stdout).unwrap().lines() {
        println!("cargo:rustc-link-arg={flag}");
    }
}

fn main() {
    println!("cargo:rerun-if-env-changed=ROCM_PATH");
    link_with(&["--libs", "--format=list"]);

    // The one line.
    link_with(&["--rpaths"]);
}
