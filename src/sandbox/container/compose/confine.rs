//! Keeps a task's Compose file, which is untrusted, from reaching the host. Only what is listed here is allowed.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value, json};

use crate::util::json::{entries, items};
use crate::util::{files, patch};

/// These keys of a service have no effect outside its containers. [`confine`] looks into some of them.
const SERVICE_KEYS: &str = "build cap_add cap_drop command container_name cpus depends_on deploy dns dns_opt dns_search \
    domainname entrypoint environment expose extra_hosts group_add healthcheck hostname image init links mem_limit \
    mem_reservation memswap_limit network_mode networks platform read_only restart shm_size stdin_open \
    stop_grace_period stop_signal sysctls tmpfs tty ulimits user volumes working_dir";
/// These matter only to the host, and would make sessions collide there.
const DROPPED_KEYS: &str = "env_file labels logging pids_limit ports profiles pull_policy";
const BUILD_KEYS: &str = "args context dockerfile target";
/// These give no power beyond a container's own namespaces.
const CAPABILITIES: &str = "CHOWN DAC_OVERRIDE FOWNER KILL NET_ADMIN NET_BIND_SERVICE NET_RAW SETGID SETUID SYS_PTRACE";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Refuses a file that would make Compose read files outside `task`. This must come before Compose sees the file.
pub fn check_source(file: &Path, task: &Path) -> Result<()> {
    let folder = file.with_file_name("");
    let is_safe = |name: &str| {
        let path = folder.join(name);
        let is_plain = !name.contains(['$', '~']) && patch::is_plain_path(name.trim_start_matches("./"));
        if path.exists() { !name.contains(['$', '~']) && files::inside(task, &path).is_ok() } else { is_plain }
    };
    ensure!(is_safe(".env"), "a .env file that is a link out of the task");
    // Going through JSON drops YAML's tags, and following aliases shows merged keys wherever they came from.
    let document: serde_yaml_ng::Value = serde_yaml_ng::from_str(&files::read_text(file)?)?;
    let mut pending = vec![(String::new(), serde_json::to_value(document)?)];
    while let Some((key, value)) = pending.pop() {
        let names_files = ["env_file", "label_file"].contains(&key.as_str());
        match value {
            _ if key == "include" => bail!("`include`"),
            Value::Object(table) if key == "extends" && table.keys().any(|key| key != "service") => {
                bail!("`extends` with a file")
            }
            Value::Object(table) => {
                pending.extend(table.into_iter().map(|(own, it)| (if names_files { key.clone() } else { own }, it)))
            }
            Value::Array(items) => pending.extend(items.into_iter().map(|item| (key.clone(), item))),
            Value::String(name) => {
                ensure!(!names_files || is_safe(&name), "the file {name}, which is outside the task")
            }
            _ => {}
        }
    }
    Ok(())
}

/// Rewrites a resolved project so that its sessions share nothing with the host or each other. An error names what
/// the project asks for and cannot have.
pub fn confine(resolved: &Value, task: &Path, is_offline: bool) -> Result<Value> {
    let mut project = json!({"services": {}, "networks": {"default": {}}, "volumes": {}});
    for (name, volume) in entries(&resolved["volumes"]) {
        only_keys(volume, "name labels", |key, value| key == "driver" && value == "local")?;
        project["volumes"][name] = json!({});
    }
    for (name, network) in entries(&resolved["networks"]) {
        only_keys(network, "name labels internal attachable", |key, value| {
            *value == json!({}) || key == "driver" && value == "bridge"
        })?;
        project["networks"][name] = json!({"internal": network["internal"] == true});
    }
    if is_offline {
        // Without an address of its own on such a network, the host is out of reach too.
        let closed = json!({"internal": true, "driver_opts": {"com.docker.network.bridge.inhibit_ipv4": "true"}});
        values_mut(&mut project["networks"]).for_each(|network| *network = closed.clone());
    }
    for (name, service) in entries(&resolved["services"]) {
        let confined = confine_service(service, task, &mut project["volumes"]);
        project["services"][name] = confined.map_err(|error| anyhow::anyhow!("{error:#} in the service {name}"))?;
    }
    Ok(project)
}

fn confine_service(given: &Value, task: &Path, volumes: &mut Value) -> Result<Value> {
    only_keys(given, SERVICE_KEYS, |key, _| is_among(key, DROPPED_KEYS))?;
    only_keys(&given["build"], BUILD_KEYS, |_, _| false)?;
    ensure!(given["deploy"]["resources"]["reservations"]["devices"].is_null(), "a GPU");
    for capability in items(&given["cap_add"]).iter().filter_map(Value::as_str) {
        ensure!(is_among(capability.trim_start_matches("CAP_"), CAPABILITIES), "the capability {capability}");
    }
    let is_kept = |key: &str| is_among(key, SERVICE_KEYS) && !is_among(key, "container_name deploy");
    let mut service: Map<_, _> =
        entries(given).filter(|(key, _)| is_kept(key)).map(|(k, v)| (k.clone(), v.clone())).collect();

    match given["network_mode"].as_str() {
        None | Some("none") => {}
        Some(mode) if mode.starts_with("service:") => {}
        // The engine's default network would join all sessions.
        Some("bridge") => {
            service.remove("network_mode");
            service.insert("networks".into(), json!({"default": null}));
        }
        Some(mode) => bail!("the network_mode {mode}"),
    }
    // Compose would take a variable without a value from the host when it starts the service.
    if let Some(Value::Object(variables)) = service.get_mut("environment") {
        variables.retain(|_, value| !value.is_null());
    }
    let mut service = Value::Object(service);
    if let Some(name) = given["container_name"].as_str() {
        for network in service.get_mut("networks").into_iter().flat_map(values_mut) {
            network["aliases"] = items(&network["aliases"]).iter().cloned().chain([name.into()]).collect();
        }
    }
    for (limit, key) in [("cpus", "cpus"), ("memory", "mem_limit")] {
        if let Some(value) = given["deploy"]["resources"]["limits"].get(limit) {
            service[key] = value.clone();
        }
    }
    service["volumes"] =
        items(&given["volumes"]).iter().map(|mount| confine_mount(mount, task, volumes)).collect::<Result<_>>()?;
    Ok(service)
}

fn confine_mount(mount: &Value, task: &Path, volumes: &mut Value) -> Result<Value> {
    if mount["type"] == "volume" || mount["type"] == "tmpfs" {
        return Ok(mount.clone());
    }
    let source = PathBuf::from(unescaped(&mount["source"]));
    let outside = || anyhow::anyhow!("a mount of {}, which is outside the task,", source.display());
    ensure!(mount["type"] == "bind" && source.starts_with(task), outside());
    let (kind, source) = if source.exists() {
        ("bind", files::inside(task, &source).map_err(|_| outside())?.to_string_lossy().replace('$', "$$"))
    } else {
        // The engine would make an empty folder in the task.
        let name = format!(
            "folder-{:.12}",
            crate::model::Digest::of(source.strip_prefix(task)?.as_os_str().as_encoded_bytes())
        );
        volumes[&name] = json!({});
        ("volume", name)
    };
    Ok(json!({"type": kind, "source": source, "target": mount["target"], "read_only": mount["read_only"] == true}))
}

fn only_keys(table: &Value, allowed: &str, is_harmless: impl Fn(&str, &Value) -> bool) -> Result<()> {
    let is_known = |key: &str, value| key.starts_with("x-") || is_among(key, allowed) || is_harmless(key, value);
    entries(table).find(|(key, value)| !is_known(key, value)).map_or(Ok(()), |(key, _)| bail!("`{key}`"))
}

/// Gives a string of a resolved project, in which Compose has doubled each dollar sign.
pub fn unescaped(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace("$$", "$")
}

pub fn values_mut(table: &mut Value) -> impl Iterator<Item = &mut Value> {
    table.as_object_mut().into_iter().flat_map(Map::values_mut)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_reaches_the_host_is_refused_by_name() {
        let task = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/", task.path().join("link")).unwrap();
        let bind = |source: &Path| json!({"volumes": [{"type": "bind", "source": source, "target": "/x"}]});
        let of_service = |service| json!({"services": {"s": service}});
        for (project, named) in [
            (of_service(json!({"privileged": true})), "`privileged` in the service s"),
            (of_service(json!({"pid": "host"})), "`pid`"),
            (of_service(json!({"network_mode": "host"})), "network_mode host"),
            (of_service(json!({"cap_add": ["NET_ADMIN", "SYS_ADMIN"]})), "capability SYS_ADMIN"),
            (of_service(json!({"build": {"context": ".", "ssh": ["default"]}})), "`ssh`"),
            (of_service(bind(Path::new("/elsewhere"))), "outside the task"),
            (of_service(bind(&task.path().join("link"))), "outside the task"),
            (json!({"volumes": {"v": {"driver_opts": {"device": "/"}}}}), "`driver_opts`"),
            (json!({"networks": {"n": {"external": true}}}), "`external`"),
        ] {
            let refusal = confine(&project, task.path(), false).unwrap_err().to_string();
            assert!(refusal.contains(named), "{refusal}");
        }
    }

    #[test]
    fn ports_and_fixed_names_go_so_that_sessions_can_run_side_by_side() {
        let service = json!({"image": "i", "container_name": "db1", "ports": [{"published": "80"}], "networks": {"default": null}});
        let given = json!({"services": {"db": service}, "volumes": {"data": {"name": "everyones"}}});
        let project = confine(&given, Path::new("/task"), true).unwrap();
        assert_eq!(
            project["services"]["db"],
            json!({"image": "i", "networks": {"default": {"aliases": ["db1"]}}, "volumes": []})
        );
        assert_eq!(
            (&project["volumes"]["data"], &project["networks"]["default"]["internal"]),
            (&json!({}), &json!(true))
        );
    }

    #[test]
    fn compose_is_given_no_file_that_reads_the_hosts() {
        let task = tempfile::tempdir().unwrap();
        let file = task.path().join("docker-compose.yaml");
        let is_accepted =
            |source: &str| std::fs::write(&file, source).is_ok() && check_source(&file, task.path()).is_ok();
        assert!(is_accepted("services: {a: {env_file: [./a.env], extends: {service: b}}}"));
        for service in
            ["env_file: /x", "env_file: [{path: ../x}]", "env_file: !override ['${A}']", "extends: {file: x}"]
        {
            assert!(!is_accepted(&format!("services: {{a: {{{service}}}}}")), "{service}");
            assert!(!is_accepted(&format!("x-a: &a {{{service}}}\nservices: {{a: {{<<: *a}}}}")), "{service}");
        }
        assert!(!is_accepted("include: [other.yaml]"));
    }
}
