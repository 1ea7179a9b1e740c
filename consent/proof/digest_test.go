package proof_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/gateway/gateway/consent/proof"
)

func ExampleDigest() {
	a, _ := proof.Digest([]byte(`{"title": "Deploy", "replicas": 3.0}`))
	b, _ := proof.Digest([]byte(`{"replicas":3,"title":"Deploy"}`))
	fmt.Println(a)
	fmt.Println(a == b)

	_, err := proof.Digest([]byte(`{"account": 9007199254740993}`))
	fmt.Println(err)
	// Output:
	// sha256:fca90af7d11ed132af580e9755eb4560baac9d490eb922cca6820aa4f4228c0f
	// true
	// a number that a 64-bit float would change (send it as a string) at "/account"
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestCanonicalForm(t *testing.T) {
	for value, want := range map[string]string{
		`{ "b" : [ true , null ] , "a" : { } }`:               `{"a":{},"b":[true,null]}`,
		`[1.0,1e2,1E+2,0.1,-0,-0.0,0e999999999999999999999]`:  `[1,100,100,0.1,0,0,0]`,
		`[9007199254740992,1e21,1e-7,0.000001,5e-324,120e-1]`: `[9007199254740992,1e+21,1e-7,0.000001,5e-324,12]`,
		`"\u00e9\/<\u2028\u001F\u000a\ud83d\ude00"`:           "\"é/<\u2028\\u001f\\n😀\"",
		// Keys sort by UTF-16 unit, which puts an emoji before U+FF21.
		`{"Ａ":1,"😀":2}`: `{"😀":2,"Ａ":1}`,
		nested(64):      nested(64),
	} {
		input := []byte(value)
		if got, err := proof.Canonical(input); string(got) != want || err != nil || string(input) != value {
			t.Errorf("Canonical(%s) = %s, %v; want %s", value, got, err, want)
		}
	}
}

func TestRefusalNamesCauseAndPlaceButNoValue(t *testing.T) {
	for _, c := range []struct{ value, cause, place string }{
		{`{"a":{"k":"hush","\u006b":1}}`, "duplicate key", `"/a/k"`},
		{"{\"a\":[0,\"hush\xff\"]}", "invalid UTF-8", `"/a/1"`},
		{"{\"a\":\"hush\xed\xa0\x80\"}", "invalid UTF-8", `"/a"`},
		{`{"a":"\ud800hush-hush"}`, "lone surrogate", `"/a"`},
		{`{"a":"hush\ud800"}`, "lone surrogate", `"/a"`},
		{`{"a/b":"hush\udc00\ud800"}`, "lone surrogate", `"/a~1b"`},
		{`[9007199254740993]`, "number", `"/0"`},
		{`[18446744073709551616]`, "number", `"/0"`},
		{`[1e400]`, "number", `"/0"`},
		{`[-1e-400]`, "number", `"/0"`},
		{`[0.1000000000000000000001]`, "number", `"/0"`},
		{`1e999999999`, "number", "top level"},
		{`1e-99999999999999999999999`, "number", "top level"},
		{"0." + strings.Repeat("3", 1<<20), "number", "top level"},
		{nested(65), "deeper than 64", `"/0/0`},
		{strings.Repeat("[", 1<<20), "deeper than 64", `"/0/0`},
		{`{"` + strings.Repeat("k", 5000) + `":1e400}`, "number", `"/kkk`},
		{`{"a":hush}`, "invalid JSON", `"/a"`},
		{`{"a":"hush`, "ends too early", `"/a"`},
		{`1 "hush"`, "more text", "top level"},
		{" ", "no JSON value", "top level"},
	} {
		_, err := proof.Digest([]byte(c.value))
		if text := fmt.Sprint(err); !strings.Contains(text, c.cause) || !strings.Contains(text, c.place) || strings.Contains(text, "hush") || len(text) > 400 {
			t.Errorf("Digest(%.50q): %.500v; want %s at %s", c.value, err, c.cause, c.place)
		}
	}
}

func TestEveryFloatIsAcceptedInItsShortestSpellings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		f := math.Float64frombits(random.Uint64())
		if math.IsNaN(f) || math.IsInf(f, 0) {
			continue
		}
		a, errA := proof.Digest(strconv.AppendFloat(nil, f, 'E', -1, 64))
		b, errB := proof.Digest(strconv.AppendFloat(nil, f, 'f', -1, 64))
		if a != b || errA != nil || errB != nil {
			t.Fatalf("%v: %s, %v and %s, %v", f, a, errA, b, errB)
		}
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add([]byte(`{"b":[1.50,-0,1e21,"\ud83d\ude00"],"a":{"":null}}`))
	f.Fuzz(func(t *testing.T, value []byte) {
		got, err := proof.Canonical(value)
		if err != nil {
			return
		}
		var before, after any
		if json.Unmarshal(value, &before) != nil || json.Unmarshal(got, &after) != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("%q became %q", value, got)
		}
		if again, err := proof.Canonical(got); err != nil || !bytes.Equal(again, got) {
			t.Fatalf("%q became %q, %v", got, again, err)
		}
	})
}
