package config

import "testing"

func TestEachSpellingOfABackendNamesItsExporter(t *testing.T) {
	for backend, want := range map[string]string{
		"none": "", "noop": "", "log": "", "prometheus": "prometheus", "otel": "otel", "OpenTelemetry": "otel", "otlp": "otel",
	} {
		if got := must(load(t, "observability.backend = '"+backend+"'")).Observability.Exporter(); got != want {
			t.Errorf("%s gave %q, want %q", backend, got, want)
		}
	}
}
