package coding

import "testing"

func TestTitleLosesOnlyWhatTheHostAndFolderSay(t *testing.T) {
	for title, want := range map[string][2]string{
		"shop (main) on laptop: Work on it: now": {"main", "Work on it: now"},
		"shop (fix/cart) on laptop":              {"fix/cart", ""},
		"shop on lap…: Tidy":                     {"", "Tidy"},
		"blog (main) on laptop: Tidy":            {"", "blog (main) on laptop: Tidy"},
		"shop (main) on server: Tidy":            {"", "shop (main) on server: Tidy"},
		"Deploy on Friday":                       {"", "Deploy on Friday"},
		"":                                       {"", ""},
	} {
		if branch, rest := ShortenTitle(title, "laptop.lan", "/srv/shop/web"); [2]string{branch, rest} != want {
			t.Errorf("%q gives %q and %q, want %q", title, branch, rest, want)
		}
	}
}
