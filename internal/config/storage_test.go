package config

import (
	"strings"
	"testing"
)

func TestTheStorageLimitIsReadAsPeopleWriteSizes(t *testing.T) {
	for value, want := range map[string]int64{
		`""`: 1 << 30, `"1GiB"`: 1 << 30, `"500 MB"`: 500e6, `"500mb"`: 500e6, `"1.5g"`: 1500e6, `"0.125 GiB"`: 128 << 20,
		`"2Gi"`: 2 << 30, `1048576`: 1 << 20, `1_000_000`: 1e6, "\"64\u00a0KiB\"": 64 << 10,
	} {
		got, err := load(t, "[limits]\nstorage = "+value, env{})
		if err != nil || got.Storage() != want {
			t.Errorf("%s is %d, want %d: %v", value, got.Storage(), want, err)
		}
	}
	got, err := load(t, "[limits]\nstorage = 2048", env{"GATEWAY_LIMITS_STORAGE": "1 MiB"})
	if err != nil || got.Storage() != 1<<20 {
		t.Errorf("the variable gave %d: %v", got.Storage(), err)
	}
	for _, value := range []string{`0`, `500`, `-1`, `"1,5 GB"`, `"1.500 MB"`, `"lots"`, `"5 GBs"`, `"15 EiB"`} {
		_, err := load(t, "[limits]\nstorage = "+value, env{})
		if err == nil || !strings.Contains(err.Error(), "gateway.toml:2: [limits] storage: want a size") {
			t.Errorf("%s gave %v", value, err)
		}
	}
}
