package inbox

import (
	"net/url"
	"strconv"

	"github.com/gateway/gateway/internal/textenc"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

// maxShown bounds the text of a file, or of all the diffs, on one page.
const maxShown = 512 << 10

func versionPath(name string, number int64) string {
	return skillPath(name) + "/versions/" + strconv.FormatInt(number, 10)
}

func filePath(version skills.Version, how, name string) string {
	return versionPath(version.Name, version.Number) + (&url.URL{Path: "/" + how + "/" + name}).EscapedPath()
}

type fileLink struct {
	Path, Size, Page string
	Executable       bool
}

func linkToFile(version skills.Version, e skillfile.Entry) fileLink {
	return fileLink{
		Path: card.RevealLine(e.Path), Size: card.Bytes(e.Size), Page: filePath(version, "files", e.Path),
		Executable: e.Executable,
	}
}

func fileLinks(version skills.Version) (links []fileLink) {
	for _, e := range version.Files {
		links = append(links, linkToFile(version, e))
	}
	return links
}

type versionRow struct {
	Number       int64
	Page, Author string
	AuthorType   store.ActorType
	At           moment
	// Task is set if the person may see the task that has TaskID.
	TaskID string
	Task   *taskLink
}

func (v visit) versionRow(version skills.Version) (row versionRow, err error) {
	row = versionRow{
		Number: version.Number, Page: versionPath(version.Name, version.Number), At: v.moment(version.CreatedAt),
		Author: card.RevealLine(version.AuthorName), AuthorType: version.AuthorType, TaskID: version.TaskID,
	}
	row.Task, err = v.linkTo(version.TaskID, "its task")
	return row, err
}

// versions returns a page of a skill's history.
func (v visit) versions(name string) (rows []versionRow, others paging, err error) {
	versions, next, err := skills.History(v.tx, v.person.Workspace, name, v.cursor(), pastPageSize)
	for _, version := range versions {
		row, err := v.versionRow(version)
		if err != nil {
			return nil, others, err
		}
		rows = append(rows, row)
	}
	return rows, v.paging(skillPath(name), next), err
}

// version returns the version of the address's skill that has the number.
func (v visit) version(number string) (skills.Version, error) {
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || n < 1 {
		return skills.Version{}, errNotFound
	}
	return skills.Get(v.tx, v.person.Workspace, v.http.PathValue("name"), n)
}

type versionView struct {
	versionRow
	Name, Skill, Digest string
	// From is the version that it is compared with. The first has none.
	From    int64
	Changes []changeView
	Files   []fileLink
}

type changeView struct {
	Path, Summary string
	Diff          []blockView
}

func versionPage(v visit) (page, error) {
	version, err := v.version(v.http.PathValue("number"))
	if err != nil {
		return page{}, err
	}
	view := &versionView{
		Name: version.Name, Skill: skillPath(version.Name), Digest: version.Digest, From: version.Number - 1,
		Files: fileLinks(version),
	}
	if view.versionRow, err = v.versionRow(version); err != nil {
		return page{}, err
	}
	p := page{
		Title: version.Name + ", version " + strconv.FormatInt(version.Number, 10), Tab: "skills",
		Self: view.Page, Version: view,
	}
	from := v.query("from")
	if from != "" {
		other, err := v.version(from)
		if err != nil {
			return page{}, err
		}
		view.From, p.Self = other.Number, p.Self+"?from="+url.QueryEscape(from)
	}
	if view.From == 0 {
		return p, nil
	}
	differences, err := skills.Compare(v.tx, version.Workspace, version.Name, view.From, version.Number)
	bytesLeft := maxShown
	for _, d := range differences {
		change := changeView{Path: card.RevealLine(d.Path), Summary: d.Summary()}
		switch {
		case d.Binary:
			change.Summary += "; not text"
		case len(d.Hunks) > bytesLeft:
			change.Summary += "; too long for this page, and gateway skills diff prints it"
		case d.Hunks != "":
			change.Diff = arrangeBlocks([]card.Block{card.Unified("", d.Hunks)})
			bytesLeft -= len(d.Hunks)
		}
		view.Changes = append(view.Changes, change)
	}
	return p, err
}

type fileView struct {
	fileLink
	Name, Skill, Version, Download string
	Number                         int64
	// Withheld says why there is no Text, if there is none.
	Text, Withheld string
}

func (v visit) skillFile() (version skills.Version, e skillfile.Entry, data []byte, err error) {
	version, err = v.version(v.http.PathValue("number"))
	if err == nil {
		e, data, err = version.File(v.tx, v.http.PathValue("path"))
	}
	return version, e, data, err
}

func filePage(v visit) (page, error) {
	version, e, data, err := v.skillFile()
	if err != nil {
		return page{}, err
	}
	view := &fileView{
		fileLink: linkToFile(version, e), Name: version.Name, Skill: skillPath(version.Name), Number: version.Number,
		Version: versionPath(version.Name, version.Number), Download: filePath(version, "download", e.Path),
	}
	switch {
	case len(data) == 0:
		view.Withheld = "This file is empty."
	case !skillfile.IsText(data):
		view.Withheld = "This file is not text."
	case len(data) > maxShown:
		view.Withheld = "This file is too long to show here."
	default:
		view.Text = card.Reveal(string(textenc.Decode(data)))
	}
	return page{Title: view.Path, Tab: "skills", Self: view.Page, File: view}, nil
}
