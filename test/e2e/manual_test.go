package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode   = regexp.MustCompile("(?s)```.*?```")
	linkTarget   = regexp.MustCompile(`(?:\]\(|src=")([^)"\s]+)`)
	headingText  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
)

func proseOf(t *testing.T, page string) string {
	return fencedCode.ReplaceAllString(string(valueOf(os.ReadFile(page))(t)), "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) []string {
	var anchors []string
	for _, heading := range headingText.FindAllStringSubmatch(proseOf(t, page), -1) {
		words := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksInTheManualResolve(t *testing.T) {
	t.Parallel()
	pages := slices.Concat(valueOf(filepath.Glob("../../*.md"))(t), valueOf(filepath.Glob("../../docs/*.md"))(t))
	if len(pages) == 0 {
		t.Fatal("found no pages")
	}
	for _, page := range pages {
		for _, link := range linkTarget.FindAllStringSubmatch(proseOf(t, page), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			path, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, link[1])
			}
		}
	}
}
