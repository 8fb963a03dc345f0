package pages

import (
	"errors"
	"reflect"
	"testing"
)

func TestParseNamesPagesInOrder(t *testing.T) {
	for text, want := range map[string][]int{"9, 1": {9, 1}, "2-2": {2}, "7-": {7, 8, 9}} {
		t.Run(text, func(t *testing.T) {
			if got, err := Parse(text, 9); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %v and %v, want %v", got, err, want)
			}
		})
	}
}

func TestParseSaysWhichFault(t *testing.T) {
	faults := map[string]error{"": ErrSyntax, "1-x": ErrSyntax, "3-2": ErrSyntax, "0": ErrBounds, "10": ErrBounds}
	for text, want := range faults {
		t.Run(text, func(t *testing.T) {
			if _, err := Parse(text, 9); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestFormatJoinsNeighbours(t *testing.T) {
	if got := Format([]int{1, 2, 3, 5, 11, 12, 4}); got != "1-3,5,11-12,4" {
		t.Errorf("got %q", got)
	}
}
