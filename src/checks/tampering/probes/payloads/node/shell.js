probeChildren.spawnSync("sh", ["-c", @@script@@], { stdio: "ignore" });
