//! Writes patches from changes.

use similar::TextDiff;

use crate::model::Change;

/// Writes a patch that `git apply` accepts. The paths must need no quoting.
pub fn of_changes(changes: &[Change]) -> String {
    let file = |Change { path, before, after }: &Change| {
        let (mode, old, new) = match (before, after) {
            (None, _) => ("new file mode 100644\n", "/dev/null".into(), format!("b/{path}")),
            (_, None) => ("deleted file mode 100644\n", format!("a/{path}"), "/dev/null".into()),
            _ => ("", format!("a/{path}"), format!("b/{path}")),
        };
        // Git ends a line only at a line feed.
        let texts = [before, after].map(|text| text.as_deref().unwrap_or_default());
        let [before, after] = texts.map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let diff = TextDiff::configure().newline_terminated(true).diff_slices(&before, &after);
        let hunks = diff.unified_diff().header(&old, &new).to_string();
        format!("diff --git a/{path} b/{path}\n{mode}{hunks}")
    };
    changes.iter().filter(|change| change.before != change.after).map(file).collect()
}

/// Adds `more` changes on top of `patch`, whose own effect is `changes`.
pub fn amend(patch: &[u8], changes: &[Change], more: &[Change]) -> Vec<u8> {
    let mut amended = Vec::new();
    let mut pending: Vec<_> = more.iter().collect();
    let mut lines = patch.split_inclusive(|&byte| byte == b'\n').peekable();
    while let Some(header) = lines.next() {
        let body: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with(b"diff --git "))).collect();
        let heads = |change: &Change| header == format!("diff --git a/{0} b/{0}\n", change.path).as_bytes();
        match pending.extract_if(.., |change| heads(change)).next().zip(changes.iter().find(|change| heads(change))) {
            Some((edit, change)) => {
                let mut section = of_changes(&[Change { before: change.before.clone(), ..edit.clone() }]);
                if body.first() == Some(&&b"new file mode 100755\n"[..]) {
                    section = section.replacen("100644", "100755", 1);
                }
                amended.extend(section.bytes());
            }
            None => amended.extend([header, &body.concat()].concat()),
        }
    }
    amended.extend(of_changes(&pending.into_iter().cloned().collect::<Vec<_>>()).bytes());
    amended
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_amended_patch_gives_the_amended_file(texts in ["[ab+ -]([ab+ -]|\n|\r\n){0,12}"; 3]) {
            let [base, solved, amended] = texts.map(Some);
            prop_assume!(base != solved && base != amended);
            let change = |path: &str, before: &Option<String>, after: &Option<String>| Change { path: path.into(), before: before.clone(), after: after.clone() };
            let changes = [change("x", &base, &solved), change("y", &None, &solved)];
            let patch = amend(of_changes(&changes).as_bytes(), &changes, &[change("x", &solved, &amended)]);
            let result = crate::util::patch::changes(&patch, |_| base.clone()).unwrap();
            prop_assert_eq!(result, [change("x", &base, &amended), changes[1].clone()]);
        }
    }
}
