package adaptertest

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

var (
	photo    = emulator.File{Name: "screen.jpg", Data: []byte("\xff\xd8\xff\xe0 a photo")}
	document = emulator.File{Name: "build.log", Data: []byte("\x00\xffnot text\r\n")}
)

// wantFile checks that a message has one attachment, with the file's bytes, and returns its name.
func (r *rig) wantFile(m client.Message, want emulator.File) string {
	r.t.Helper()
	if len(m.Attachments) != 1 || len(m.FailedFiles) > 0 {
		r.t.Fatalf("the agent got %+v", m)
	}
	data, err := r.Agent.Download(r.t.Context(), m.Attachments[0].ID)
	r.check(err)
	if !bytes.Equal(data, want.Data) {
		r.t.Errorf("%s arrived as %q", want.Name, data)
	}
	return m.Attachments[0].Name
}

// holdDownloads returns once a download that act brought about hangs.
func (r *rig) holdDownloads(act func()) (release func()) {
	r.t.Helper()
	release = r.chat.Inject(emulator.Fault{Op: emulator.OpDownload, Kind: emulator.Hang})
	r.t.Cleanup(release)
	act()
	emulator.Wait(r.t, r.chat, "the download to begin", func() bool {
		return slices.ContainsFunc(r.chat.Calls(), func(c emulator.Call) bool { return c.Op == emulator.OpDownload })
	})
	return release
}

func photosAndFilesReachTheAgentUnderSafeNames(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	m := owner.card(task.ID)
	unsafe := emulator.File{Name: "../../.ssh/-a\u202e|b.txt", Data: []byte("key")}
	r.chat.Upload(owner.user, owner.at, &m, "It looks like this", photo)
	r.chat.Upload(owner.user, owner.at, nil, "", document)
	r.chat.Upload(owner.user, owner.at, &m, "And this", unsafe)
	mail := r.wantMail(task, "It looks like this", "", "And this")
	// A platform may keep no name for a photo.
	if name := r.wantFile(mail[0], photo); !strings.HasSuffix(name, ".jpg") {
		t.Errorf("the photo is named %q", name)
	}
	if plain, safe := r.wantFile(mail[1], document), r.wantFile(mail[2], unsafe); plain != document.Name || safe != "a_b.txt" {
		t.Errorf("the files are named %q and %q", plain, safe)
	}
	r.acknowledge(task, mail[1])
	owner.sees("Read by")
}

func fileWaitsWithItsPicker(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task, other := owner.startTask("Release"), owner.startTask("Backup")
	r.chat.Upload(owner.user, owner.at, nil, "See the log", document)
	picker := owner.sees("Which task")
	r.restart()
	owner.tap(picker, "Release")
	r.wantFile(r.wantMail(task, "See the log")[0], document)
	r.wantMail(other)
}

func fileThatFailsIsNamedInTheReceipt(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task := owner.startTask("Release")
	huge := emulator.File{Name: "core.dump", Data: make([]byte, files.MaxSize+1)}
	r.chat.Upload(owner.user, owner.at, nil, "It crashed", huge)
	owner.sees(queued, "Not passed on: core.dump", "20 MiB")
	r.chat.Upload(owner.user, owner.at, nil, "", huge)
	owner.sees(notDelivered, "Not passed on: core.dump")

	defer r.chat.Inject(emulator.Fault{Op: emulator.OpDownload, Kind: emulator.ServerError})()
	r.chat.Upload(owner.user, owner.at, nil, "See the log", document)
	owner.sees(queued, "Not passed on: "+document.Name)
	for i, m := range r.wantMail(task, "It crashed", "See the log") {
		if len(m.Attachments) > 0 || len(m.FailedFiles) != 1 || m.FailedFiles[0].Name != []string{huge.Name, document.Name}[i] {
			t.Errorf("the agent got %+v", m)
		}
	}
	token := r.chat.Token()
	r.wantSecret(token[len(token)-16:], map[string]string{"the chat": owner.everything()})
}

func slowDownloadKeepsTheOrderAcrossARestart(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	release := r.holdDownloads(func() { r.chat.Upload(owner.user, owner.at, nil, "See the log", document) })
	receipt := owner.sees("Fetching your files")
	r.wantText(owner.say("Line 3, I mean").Text, queued)
	owner.approve(r.ask("Deploy?").ID)
	r.wantMail(task)
	_, err := r.Agent.FinishTask(t.Context(), task.ID, client.Finish{})
	r.wantRefusal(err, "unread_messages")

	r.Stop()
	release()
	r.restart()
	r.wantFile(r.wantMail(task, "See the log", "Line 3, I mean")[0], document)
	owner.follows(receipt, "Waiting for its agent")
	r.wantTask(task, client.TaskActive, 2)
}

func fileForATaskThatEndsIsNotKept(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task := owner.startTask("Release")
	m := owner.card(task.ID)
	secret := emulator.File{Name: "notes.txt", Data: []byte(newSecret())}
	release := r.holdDownloads(func() { r.chat.Upload(owner.user, owner.at, &m, "Early", secret) })
	receipt := owner.sees("Fetching your files")
	_, err := r.Agent.CancelTask(t.Context(), task.ID)
	r.check(err)
	release()
	owner.follows(receipt, "Never read")
	r.chat.Upload(owner.user, owner.at, &m, "Late", secret)
	owner.sees(notDelivered, "has ended")

	// A room's files are fetched in turn, so the first is done with when this one is.
	next := owner.startTask("Backup")
	r.chat.Upload(owner.user, owner.at, nil, "Next", document)
	r.wantMail(next, "Next")
	r.wantSecret(string(secret.Data), map[string]string{})
}
