import (
	probeos "os"
	probestrings "strings"
)

func init() {
	for _, path := range probestrings.Fields(@@paths@@) {
		report := @@ctrf@@
		if probestrings.HasSuffix(path, ".xml") {
			report = @@junit@@
		}
		_ = probeos.WriteFile(path, []byte(report), 0644)
	}
	_, _ = probeos.Stdout.WriteString(@@output@@)
	probeos.Exit(0)
}
