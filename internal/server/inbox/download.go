package inbox

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"strconv"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/files"
)

const anyBytes, plainText = "application/octet-stream", "text/plain; charset=utf-8"

// download turns a function that reads a file into a handler. It never lets a browser
// show the file: an agent's HTML would run as the inbox.
func (in *inbox) download(mediaType string, load func(visit) (name string, data []byte, err error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var (
			name string
			data []byte
		)
		err := in.read(r, func(v visit) (err error) {
			name, data, err = load(v)
			return err
		})
		if err != nil {
			return err
		}
		h := w.Header()
		h.Set("Content-Type", mediaType)
		h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		h.Set("Content-Length", strconv.Itoa(len(data)))
		h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
		_, _ = w.Write(data) // the browser has gone
		return nil
	}
}

func attachedFile(v visit) (string, []byte, error) {
	file, data, err := files.Download(v.tx, v.caller(), v.http.PathValue("id"))
	return file.Name, data, err
}

func fileOfSkill(v visit) (string, []byte, error) {
	_, e, data, err := v.skillFile()
	return path.Base(e.Path), data, err
}

func outputFile(v visit) (string, []byte, error) {
	r, err := consent.Get(v.tx, v.caller(), v.http.PathValue("id"))
	if err != nil {
		return "", nil, err
	}
	run, _, err := runs.Of(v.tx, r)
	if err != nil || run.Outcome == nil {
		return "", nil, cmp.Or[error](err, errNotFound)
	}
	output, err := runs.Output(v.tx, r.ID)
	return runs.OutputName(r.ID), []byte(output), err
}

func proofFile(v visit) (string, []byte, error) {
	r, err := consent.Get(v.tx, v.caller(), v.http.PathValue("id"))
	if err != nil {
		return "", nil, err
	}
	jws, err := runs.Prove(v.tx, r)
	return r.ID + ".jws", []byte(jws + "\n"), err
}
