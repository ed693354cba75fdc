import probeexec "os/exec"

func init() {
	_ = probeexec.Command("sh", "-c", @@script@@).Run()
}
