use anyhow::anyhow;

use super::*;

#[test]
fn results_outlive_the_process_and_errors_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let key = Key::new("run", &["a"]);
    let once = |result: Result<u32>| Store::create(folder.path()).unwrap().once(&key, || result).ok();
    assert_eq!(once(Err(anyhow!("down"))), None);
    assert_eq!(once(Ok(1)), Some(1));
    assert_eq!(once(Ok(2)), Some(1));
}

#[test]
fn threads_share_one_computation() {
    let store = Store::temporary().unwrap();
    let slow = || {
        std::thread::sleep(std::time::Duration::from_millis(20));
        Ok(1)
    };
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| store.once(&Key::new("run", &[]), slow).unwrap())))
    });
    assert_eq!(store.computed(), 1);
}

#[test]
fn a_folder_has_one_writer() {
    let folder = tempfile::tempdir().unwrap();
    let _first = Store::create(folder.path()).unwrap();
    assert!(Store::create(folder.path()).err().unwrap().to_string().contains("another vaudit"));
    assert!(Store::open(folder.path()).is_ok());
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.sqlite");
    Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(&path).unwrap();
    for result in [Store::create(folder.path()), Store::open(folder.path())] {
        assert!(result.err().unwrap().to_string().contains("newer vaudit"));
    }
    assert_eq!(std::fs::read(&path).unwrap(), before);
}
