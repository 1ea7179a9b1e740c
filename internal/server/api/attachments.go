package api

import (
	"context"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/store"
)

func (s *service) addAttachments() {
	add(s, route{
		method: http.MethodPost, path: "/v1/attachments", id: "upload-attachment", summary: "Upload a file for a request to attach",
		token: anyToken, body: fileBody, status: http.StatusCreated,
	}, s.upload)
	add(s, route{
		method: http.MethodGet, path: "/v1/attachments/{id}", id: "download-attachment", summary: "Download a file", token: anyToken, sendsFile: true,
		responses: map[string]*huma.Response{"200": {Description: "The file's bytes.", Content: binaryContent()}},
	}, s.download)
}

type uploadInput struct {
	Name string `query:"name" required:"true" maxLength:"1000" doc:"The file's name. The reply gives it as it was made safe."`
}

func (s *service) upload(ctx context.Context, in *uploadInput) (*reply[client.Attachment], error) {
	data, _ := ctx.Value(fileKey{}).([]byte)
	file, err := as(ctx, s.DB.Write, files.NewUpload(in.Name, data).Store)
	return &reply[client.Attachment]{Body: client.Attachment(file)}, err
}

func (s *service) download(ctx context.Context, in *idInput) (*huma.StreamResponse, error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*huma.StreamResponse, error) {
		file, data, err := files.Download(tx, who, in.ID)
		return &huma.StreamResponse{Body: func(out huma.Context) {
			out.SetHeader("Content-Type", "application/octet-stream")
			out.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
			_, _ = out.BodyWriter().Write(data) // the caller has gone
		}}, err
	})
}
