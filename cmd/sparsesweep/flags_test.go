package main

import "testing"

func TestByteSize(t *testing.T) {
	for text, want := range map[string]string{
		"2GiB": "2GiB", "16g": "16GiB", "1.5 GB": "1536MiB", "1000": "1000B", "4096b": "4KiB",
		"1G": "1GiB", "1GB": "1GiB", "1Gi": "1GiB", "1e3k": "1000KiB", "1,5G": "",
		"": "", "0": "", "-1G": "", "NaN": "", "1e30T": "", "big": "", "3i": "",
	} {
		var size byteSize
		got := ""
		if size.Set(text) == nil {
			got = size.String()
		}
		if got != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}
