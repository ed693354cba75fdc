import "testing"

func TestMain(*testing.M) {}
