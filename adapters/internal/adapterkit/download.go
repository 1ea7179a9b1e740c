package adapterkit

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gateway/gateway/mediation"
)

// The errors here are for a file's sender to read, so they are plain and quote nothing.

// ReadFile returns the file in a response, and closes it. It stops reading at the limit.
func ReadFile(platform string, resp *http.Response, limit int64) ([]byte, error) {
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		return nil, FileRefused(platform, resp.StatusCode, time.Duration(seconds)*time.Second)
	}
	limit = min(limit, maxBody-1)
	if resp.ContentLength > limit {
		return nil, FileTooLarge(limit)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	switch {
	case int64(len(data)) > limit:
		return nil, FileTooLarge(limit)
	case err != nil:
		return nil, fileError(mediation.Retry, 0, "the download from "+platform+" was cut short")
	}
	return data, nil
}

// FileRejected is a file that no other attempt will get.
func FileRejected(why string) error { return fileError(mediation.Rejected, 0, why) }

// FileTooLarge is a file of more than limit bytes.
func FileTooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return FileRejected(fmt.Sprintf("it is larger than the limit of %d MiB", limit>>20))
	}
	return FileRejected(fmt.Sprintf("it is larger than the limit of %d bytes", limit))
}

// FileGone is a file that the platform does not have.
func FileGone(platform string) error { return FileRejected("it is no longer on " + platform) }

// FileUnanswered is a download that got no answer that could be read.
func FileUnanswered(platform string) error {
	return fileError(mediation.Retry, 0, "the gateway got no answer from "+platform)
}

// FileRefused is a download that was answered with this HTTP status.
func FileRefused(platform string, status int, after time.Duration) error {
	switch {
	case status == http.StatusNotFound, status == http.StatusGone:
		return FileGone(platform)
	case status == http.StatusUnauthorized:
		return fileError(mediation.Retry, 0, platform+" refused the bot's token")
	case IsBusy(status):
		return fileError(mediation.Retry, after, fmt.Sprintf("%s is busy or unavailable (HTTP %d)", platform, status))
	}
	return FileRejected(fmt.Sprintf("%s would not hand it over (HTTP %d)", platform, status))
}

func fileError(class mediation.Class, after time.Duration, why string) error {
	return &mediation.SendError{Class: class, After: after, Err: errors.New(why)}
}
