// Package pages reads and writes the page ranges of a print dialog, such as "1-3,7".
package pages

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var (
	ErrSyntax = errors.New("not a page or a range")
	ErrBounds = errors.New("outside the document")
)

// Parse returns the pages that text names, in its order, for a document of last pages.
func Parse(text string, last int) ([]int, error) {
	var found []int
	for _, part := range strings.Split(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(part), "-")
		if !isRange {
			to = from
		} else if to == "" {
			to = strconv.Itoa(last)
		}
		low, lowErr := strconv.Atoi(from)
		high, highErr := strconv.Atoi(to)
		if lowErr != nil || highErr != nil || low > high {
			return nil, fmt.Errorf("%q: %w", part, ErrSyntax)
		}
		if low < 1 || high > last {
			return nil, fmt.Errorf("%q: %w", part, ErrBounds)
		}
		for page := low; page <= high; page++ {
			found = append(found, page)
		}
	}
	return found, nil
}

// Format writes pages as text, with each run of neighbours as a range.
func Format(pages []int) string {
	var parts []string
	for start := 0; start < len(pages); {
		end := start
		for end+1 < len(pages) && pages[end+1] == pages[end]+1 {
			end++
		}
		part := strconv.Itoa(pages[start])
		if end > start {
			part += "-" + strconv.Itoa(pages[end])
		}
		parts = append(parts, part)
		start = end + 1
	}
	return strings.Join(parts, ",")
}
