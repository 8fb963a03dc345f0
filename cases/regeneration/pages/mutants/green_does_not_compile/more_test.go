package pages

import "testing"

func TestCount(t *testing.T) {
	if Count("1-3") != 3 {
		t.Fail()
	}
}
