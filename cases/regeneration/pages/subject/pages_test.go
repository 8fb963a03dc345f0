package pages

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse("1-3,7", 10)
	if err != nil {
		t.Fatal(err)
	}
	if len(got) != 4 {
		t.Errorf("got %v", got)
	}
}

func TestParseErrors(t *testing.T) {
	_, err := Parse("x", 10)
	if err == nil || !strings.Contains(err.Error(), "not a page") {
		t.Errorf("got %v", err)
	}
	_, err = Parse("40", 10)
	if err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("got %v", err)
	}
}

func TestFormat(t *testing.T) {
	got := Format([]int{1, 2, 5})
	if !strings.HasPrefix(got, "1-2") {
		t.Errorf("got %v", got)
	}
}
