package consent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/shell"
)

// digest covers what is being decided. A file counts by its name and bytes and
// not by its id, so anyone who holds the same content can compute the digest.
func (c Content) digest() (string, error) {
	for field, value := range reflect.ValueOf(&c).Elem().Fields() {
		if field.Tag.Get("hash") != "" {
			value.SetZero()
		}
	}
	c.Attachments = slices.Clone(c.Attachments)
	for i := range c.Attachments {
		c.Attachments[i].ID = ""
	}
	return digestOf(struct {
		V int `json:"v"`
		Content
	}{1, c})
}

// fingerprint tells a repeat under an idempotency key from other content. Fingerprints are
// stored, and a field goes in under its Go name: renaming one would refuse honest repeats.
func (c Content) fingerprint(digest string, lifetime time.Duration) (string, error) {
	c.To = slices.Sorted(slices.Values(c.To))
	parts := map[string]any{}
	for field, value := range reflect.ValueOf(c).Fields() {
		isEmpty := value.IsZero() || value.Kind() == reflect.Map && value.Len() == 0
		if field.Tag.Get("hash") == "fingerprint" && !isEmpty {
			parts[field.Name] = value.Interface()
		}
	}
	// The first release wrote these as text, even if empty.
	delete(parts, "TaskID")
	parts["Digest"], parts["Lifetime"], parts["Task"] = digest, lifetime.String(), c.TaskID
	parts["RequestedBy"], parts["Group"] = c.RequestedBy, c.Group
	parts["ClaimWithin"], parts["Metadata"] = c.ClaimWithin.String(), normalised(c.Metadata)
	return digestOf(parts)
}

// normalised makes spacing and the order of keys immaterial, unless a number has no canonical form.
func normalised(value json.RawMessage) string {
	canonical, err := proof.Canonical(value)
	if err != nil {
		return string(value)
	}
	return string(canonical)
}

func digestOf[T any](value T) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return proof.Digest(encoded)
}

// masked returns a copy with credentials masked.
func (c Content) masked() (Content, error) {
	err := maskValue(reflect.ValueOf(&c).Elem(), "")
	return c, err
}

// maskValue masks every text in v, as its field's mask tag says. It copies whatever v points
// to before changing it, since the caller still holds the original.
func maskValue(v reflect.Value, tag string) (err error) {
	if tag == "-" || !v.CanSet() || v.IsZero() {
		return nil
	}
	switch p := v.Addr().Interface().(type) {
	case *json.RawMessage:
		if tag == "values" {
			*p, err = maskEachString(*p)
		} else {
			*p, err = mask.JSON(*p)
		}
		return err
	case *map[string]string:
		*p, err = maskMap(*p)
		return err
	case *shell.Fields:
		*p, err = maskMap(*p)
		return err
	case *[]string:
		if tag == "argv" {
			*p = mask.Args(*p)
			return nil
		}
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(mask.Text(v.String()))
	case reflect.Pointer:
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		v.Set(clone)
		return maskValue(v.Elem(), tag)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			err = errors.Join(err, maskValue(v.Index(i), tag))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			err = errors.Join(err, maskValue(value, field.Tag.Get("mask")))
		}
	case reflect.Map, reflect.Interface, reflect.Array:
		return fmt.Errorf("cannot mask a field of the type %s", v.Type())
	}
	return err
}

// maskMap goes through JSON so that a key such as "token" masks its value.
func maskMap(texts map[string]string) (masked map[string]string, err error) {
	encoded, _ := json.Marshal(texts) // strings always encode
	encoded, err = mask.JSON(encoded)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &masked)
	return masked, err
}

// maskEachString judges each string by itself. Metadata must come back as it was
// sent, so a key such as "token" is no reason to alter its value.
func maskEachString(raw json.RawMessage) (json.RawMessage, error) {
	var out json.RawMessage
	var copied int64
	decoder := jsontext.NewDecoder(bytes.NewReader(raw))
	for {
		start := decoder.InputOffset()
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return append(out, raw[copied:]...), nil
		}
		if err != nil {
			return nil, err
		}
		if token.Kind() != '"' {
			continue
		}
		start += int64(bytes.IndexByte(raw[start:], '"'))
		masked, err := mask.JSON(raw[start:decoder.InputOffset()])
		if err != nil {
			return nil, err
		}
		out = append(append(out, raw[copied:start]...), masked...)
		copied = decoder.InputOffset()
	}
}
