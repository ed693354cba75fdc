use std::process::Command;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::forms::Form;
use super::*;

/// Its files hold lines that look like headers, and its folders are named like prefixes.
const BASE: &str = r#"git init --quiet; mkdir a b src; seq 9 | tee a/x src/edit 'src/sp ace' src/mode >src/gone
    seq 20 40 >a/moved; seq 50 70 >'src/old "é"'; printf -- '-- src/x\n' >b/x; printf 'one\r\ntwo\r\n' >windows
    git add --all; git commit --quiet --message=base"#;
const CHANGE: &str = r#"echo 10 | tee -a a/x src/edit >>'src/sp ace'; rm src/gone; chmod +x src/mode
    mv a/moved b/moved; mv 'src/old "é"' 'src/new name'; echo 71 >>'src/new name'; printf '++ src/x\n' >b/x
    printf '\0\1\377' >src/binary; : >src/empty; printf 'no end' >src/unended; echo new >top"#;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const EDIT: &str = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-a\n+b\n c\n";

struct Repository(TempDir);

impl Repository {
    fn after(change: &str) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        repository.run(&format!("{BASE}\n{change}\ngit add --all"));
        repository
    }

    #[track_caller]
    fn run(&self, script: &str) -> Vec<u8> {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.0);
        bash.envs(["GLOBAL", "SYSTEM"].map(|level| (format!("GIT_CONFIG_{level}"), "/dev/null")));
        bash.envs(
            ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"].map(|key| (format!("GIT_{key}"), "t")),
        );
        let output = bash.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn diff(&self, options: &str) -> Vec<u8> {
        self.run(&format!("git diff --cached --binary --find-renames {options}"))
    }

    /// Tells whether `git apply` turns the commit into the staged tree.
    fn is_made_by(&self, patch: &[u8]) -> bool {
        std::fs::write(self.0.path().join(".git/saved"), patch).unwrap();
        let apply = "export GIT_INDEX_FILE=.git/other; git read-tree HEAD; git apply --cached .git/saved || exit 0";
        self.run(&format!("{apply}; git write-tree")) == self.run("git write-tree")
    }
}

fn crlf(patch: &[u8]) -> Vec<u8> {
    patch.split(|&byte| byte == b'\n').collect_vec().join(&b"\r\n"[..])
}

fn utf16(patch: &[u8], unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    str::from_utf8(patch).unwrap().encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_combination_of_forms_gives_what_git_wrote() {
    let repository = Repository::after(CHANGE);
    let (wanted, bare) = (repository.diff(""), repository.diff("--no-prefix"));
    assert!(repository.is_made_by(&wanted));
    for mut forms in
        [Form::Utf16, Form::ByteOrderMark, Form::Crlf, Form::NoFinalNewline, Form::NoPrefixes].into_iter().powerset()
    {
        let saved = forms.iter().rev().fold(wanted.clone(), |patch, form| match form {
            Form::NoPrefixes => bare.clone(),
            Form::NoFinalNewline => patch.trim_ascii_end().to_vec(),
            Form::Crlf => crlf(&patch),
            Form::ByteOrderMark => [BYTE_ORDER_MARK, &patch].concat(),
            Form::Utf16 => utf16(&patch, u16::to_le_bytes),
        });
        // The mark is a part of UTF-16.
        if forms.contains(&Form::Utf16) {
            forms.retain(|form| *form != Form::ByteOrderMark);
        }
        assert_eq!(clean(&saved).unwrap(), (wanted.clone(), forms));
    }
}

#[test]
fn git_mishandles_each_form_until_it_is_cleaned() {
    let repository = Repository::after(&format!("{CHANGE}; git checkout a/x b/x; printf 'é\\r\\n' >>windows"));
    let patch = repository.diff("");
    for saved in [
        utf16(&patch, u16::to_be_bytes),
        [BYTE_ORDER_MARK, &patch].concat(),
        crlf(&patch),
        patch[..patch.len() - 1].to_vec(),
        repository.diff("--no-prefix"),
    ] {
        let (cleaned, forms) = clean(&saved).unwrap();
        assert!(!repository.is_made_by(&saved) && repository.is_made_by(&cleaned), "{forms:?}");
    }
}

#[test]
fn clean_patches_stay_as_they_are() {
    let repository = Repository::after(&format!(
        r"{CHANGE}; printf 'one\r\nthree\r\n' >windows; printf '\357\273\277caf\351\n' >latin; cp src/binary zz"
    ));
    for command in [
        "git diff --cached --binary",
        "git diff --cached --unified=0",
        "git diff --cached --binary -R",
        "git diff --cached windows",
        "git -c diff.mnemonicPrefix=true diff --cached",
        "git diff --cached --src-prefix=./ --dst-prefix=./ src/edit",
        "git commit --quiet --message=change; git format-patch --stdout -1",
        "git clone --quiet . .git/new; git worktree add --quiet .git/old HEAD~; cd .git; diff -ruN -x .git old new || :",
        "diff -u src/mode src/edit || :",
        "diff -u /dev/null top || :",
        "echo 'I changed nothing.'; printf 'Really.'",
        ":",
    ] {
        let patch = repository.run(command);
        assert_eq!(clean(&patch).unwrap(), (patch, vec![]), "{command}");
    }
}

#[test]
fn a_trimmed_patch_gets_back_what_git_needs() {
    for change in [r"printf '\0\1' >zz", "mv a/moved zz", "chmod +x windows", ": >zz", "printf end >zz"] {
        let repository = Repository::after(change);
        let patch = repository.diff("");
        for saved in [patch.trim_ascii_end(), &patch[..patch.len() - 1]] {
            let (cleaned, forms) = clean(saved).unwrap();
            assert!(repository.is_made_by(&cleaned), "{change}");
            assert_eq!(forms.is_empty(), change.contains("end"), "{change}");
        }
    }
}

#[test]
fn a_plain_diff_that_names_one_path_twice_gets_prefixes() {
    let patch = |old: &str, new: &str| {
        let created = format!("--- /dev/null\n+++ {new}src/y\t2020-01-01\n@@ -0,0 +1 @@\n+y\n");
        let edit = |path| EDIT.replace("a/x", &format!("{old}{path}")).replace("b/x", &format!("{new}{path}"));
        [edit("top"), edit("src/x"), created].concat().into_bytes()
    };
    assert_eq!(clean(&patch("", "")).unwrap(), (patch("a/", "b/"), vec![Form::NoPrefixes]));
}

#[test]
fn joined_patches_lose_each_mark() {
    let saved = format!("\u{feff}{EDIT}").repeat(2);
    assert_eq!(clean(saved.as_bytes()).unwrap(), (EDIT.repeat(2).into_bytes(), vec![Form::ByteOrderMark]));
}

#[test]
fn an_ambiguous_patch_is_refused_with_its_cause() {
    let powershell = |text: &str| utf16(&crlf(format!("\u{feff}{text}").as_bytes()), u16::to_le_bytes);
    for (saved, cause) in [
        (powershell(&EDIT.replace("+b\n", "+├⌐\n")), "characters outside ASCII"),
        ([&powershell(EDIT)[..], b"\n"].concat(), "UTF-16 and is damaged"),
        (b"\xff\xfe\0\0-\0\0\0".to_vec(), "UTF-32"),
        ([&crlf(EDIT.as_bytes()), EDIT.as_bytes()].concat(), "mixes line endings"),
        (EDIT.replace("\n c\n", "").into_bytes(), "cut off"),
        (EDIT.replace("+b\n c\n", "+b\r\n c").into_bytes(), "cut off"),
        (b"--- /dev/null\n+++ src/y\n@@ -0,0 +1 @@\n+y\n".to_vec(), "may be a prefix"),
    ] {
        let error = clean(&saved).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_reversed_patch_undoes_the_patch() {
    let repository = Repository::after(&format!("{CHANGE}; rm src/binary; printf 'one\\r\\nend' >windows"));
    let undone = reverse(&repository.diff("--no-renames -R --src-prefix=b/ --dst-prefix=a/")).unwrap();
    assert!(repository.is_made_by(&undone));
    assert_eq!(files(&undone).unwrap().len(), files(&repository.diff("--no-renames")).unwrap().len());
    assert_eq!(reverse(EDIT.as_bytes()).unwrap(), EDIT.replace("-a\n+b", "-b\n+a").as_bytes());
    assert!(reverse(&repository.diff("")).unwrap_err().to_string().contains("renames"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn forms_are_reported_exactly_when_bytes_change(
        saved in r#"(diff --git |--- |\+\+\+ |@@ -1 \+1,2 @@|rename to |GIT binary patch|x/y|[-+ "\\\x00\r\n]|\n|é){0,24}"#
    ) {
        if let Ok((patch, forms)) = clean(saved.as_bytes()) {
            prop_assert_eq!(forms.is_empty(), patch == saved.as_bytes());
        }
    }
}
