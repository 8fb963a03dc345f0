package pages

import "testing"

func TestFormat(t *testing.T) {
	if got := Format([]int{10, 11, 12, 20, 21, 30}); got != "10-12,20-21,30" {
		t.Errorf("got %q", got)
	}
}
