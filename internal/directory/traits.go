package directory

import (
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const maxAliases = 20

func aliasKey(name string) string { return strings.TrimPrefix(nameKey(name), "@") }

// Aliases lists the person's other names, such as a GitHub login.
func (p Person) Aliases() []string {
	return strings.FieldsFunc(p.aliases, func(r rune) bool { return r == ',' })
}

// SetAliases replaces the person's other names. UpdatePerson saves them.
func (p *Person) SetAliases(names []string) error {
	var keys []string
	for _, name := range names {
		key := aliasKey(name)
		if key != "" {
			// A bot's login on GitHub ends in [bot].
			if err := checkName("alias", strings.TrimSuffix(key, "[bot]")); err != nil {
				return err
			}
			keys = append(keys, key)
		}
	}
	if len(keys) > maxAliases {
		return fault.Invalid("alias", "a person has at most %d", maxAliases)
	}
	p.aliases = strings.Join(union(keys), ",")
	return nil
}

func (p Person) answersTo(name string) bool {
	return aliasKey(p.Name) == aliasKey(name) || slices.Contains(p.Aliases(), aliasKey(name))
}

// FindByAlias returns the one person who has the name, or has it as an alias.
func FindByAlias(tx *store.Tx, workspace, name string) (Person, error) {
	people, err := People(tx, workspace)
	if err != nil {
		return Person{}, err
	}
	people = slices.DeleteFunc(people, func(p Person) bool { return !p.answersTo(name) })
	if len(people) == 1 {
		return people[0], nil
	}
	return Person{}, fault.New(fault.NotFound,
		"%.64q is not the name or alias of exactly one person; `gateway person set NAME --alias` adds an alias", name)
}

// checkUnique refuses a name or alias that is someone else's too.
func (p Person) checkUnique(tx *store.Tx) error {
	people, err := People(tx, p.Workspace)
	for _, other := range people {
		for _, name := range append(p.Aliases(), p.Name) {
			if other.ID != p.ID && other.answersTo(name) {
				return fault.Invalid("name",
					"there is already a person named %q, or with that alias: %s", name, other.Name)
			}
		}
	}
	return err
}

// SetQuietHours reads a span of the day such as "22:00-07:00" or "22-7", or "" for none. UpdatePerson saves it.
func (p *Person) SetQuietHours(span string) error {
	span = strings.NewReplacer(" ", "", "–", "-", "—", "-").Replace(strings.ToLower(span))
	if span == "" || span == "off" || span == "none" {
		p.quietHours = ""
		return nil
	}
	first, second, _ := strings.Cut(span, "-")
	from, fromOK := parseTimeOfDay(first)
	to, toOK := parseTimeOfDay(second)
	if !fromOK || !toOK || from == to {
		return fault.Invalid("quiet hours", "write two different times of day, such as 22:00-07:00")
	}
	p.quietHours = from + "-" + to
	return nil
}

func parseTimeOfDay(text string) (string, bool) {
	if text == "24" || text == "24:00" {
		text = "0"
	}
	for _, layout := range []string{"15:04", "15", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Format("15:04"), true
		}
	}
	return "", false
}

// QuietHours returns the span of the person's day in which cards arrive silently, or "".
func (p Person) QuietHours() string { return p.quietHours }

// QuietAt reports whether a time is in the person's quiet hours.
func (p Person) QuietAt(t time.Time) bool {
	from, to, has := strings.Cut(p.quietHours, "-")
	if !has {
		return false
	}
	now := t.In(p.Location()).Format("15:04")
	if from < to {
		return from <= now && now < to
	}
	return from <= now || now < to
}
