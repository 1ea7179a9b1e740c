package emulator

import "testing"

func TestButtonIsFoundByItsWholeLabelAfterAnyEmoji(t *testing.T) {
	m := Message{Buttons: [][]Button{{{Label: "Never Approve", Data: "n"}}, {{Label: "✅ Approve", Data: "a"}, {Label: "Add a note", Data: "t"}}}}
	for label, want := range map[string]string{"Approve": "a", "✅ Approve": "a", "Add a note": "t", "a note": "", "Deny": ""} {
		if b, _ := m.Button(label); b.Data != want {
			t.Errorf("%q found %+v", label, b)
		}
	}
}

func TestFaultHitsOnlyItsCallsAndOnlySoOften(t *testing.T) {
	var fs Faults
	fs.Add(Fault{Op: OpSend, Kind: RateLimit, Chat: "a", Times: 2})
	clearHang := fs.Add(Fault{Op: OpEdit, Kind: Hang})
	for i, c := range []struct {
		op   Op
		chat string
		want FaultKind
	}{{OpSend, "b", ""}, {OpFile, "a", ""}, {OpSend, "a", RateLimit}, {OpSend, "a", RateLimit}, {OpSend, "a", ""}, {OpEdit, "b", Hang}} {
		if f, _ := fs.Take(c.op, c.chat); f.Kind != c.want {
			t.Errorf("call %d met %q, want %q", i, f.Kind, c.want)
		}
	}
	_, released := fs.Take(OpEdit, "a")
	clearHang()
	clearHang()
	<-released
	if f, _ := fs.Take(OpEdit, "a"); f.Kind != "" {
		t.Errorf("a cleared fault still hits: %+v", f)
	}
}
