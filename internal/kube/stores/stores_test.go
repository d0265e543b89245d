package stores_test

import (
	"fmt"
	"testing"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/stores"
)

func TestProducers(t *testing.T) {
	for object, want := range map[string]string{
		`kind: ConfigMap, data: {a: x}, binaryData: {b: eA==}`:                                                                 "ConfigMap own [a b] false",
		`kind: Secret, data: {a: eA==}, metadata: {name: own, annotations: {secret-generator.v1.mittwald.de/autogenerate: b}}`: "Secret own [a] true",
		`kind: ExternalSecret, spec: {data: [{name: a, key: remote}]}`:                                                         "Secret own [a] false",
		`kind: ExternalSecret, spec: {target: {name: made, template: {data: {t: x}}}, data: [{secretKey: a}], dataFrom: [{}]}`: "Secret made [t] false",
		`kind: ExternalSecret, spec: {target: {template: {mergePolicy: Merge, data: {t: x}}}, data: [{secretKey: a}]}`:         "Secret own [t a] false",
		`kind: ExternalSecret, spec: {target: {creationPolicy: Merge}, data: [{secretKey: a}]}`:                                "Secret own [a] true",
		`kind: SealedSecret, spec: {encryptedData: {a: x}, template: {data: {t: x}}}`:                                          "Secret own [a t] false",
		`kind: Certificate, spec: {secretName: made}`:                                                                          "Secret made [] true",
		`kind: VaultStaticSecret, spec: {destination: {name: made}}`:                                                           "Secret made [] true",
		`kind: SecretProviderClass, spec: {secretObjects: [{secretName: made}]}`:                                               "Secret made [] true",
		`kind: SopsSecret, spec: {secretTemplates: [{name: made}]}`:                                                            "Secret made [] true",
		`kind: OnePasswordItem`: "Secret own [] true",
		`kind: Service`:         "",
	} {
		producer := kube.Verbatim("all.yaml", new(manifest.Reader).Parse("{metadata: {name: own}, "+object+"}").Node, 0)
		got := ""
		for _, store := range stores.Of(&kube.Rendering{Objects: []*kube.Object{producer}}) {
			got += fmt.Sprint(store.Kind, " ", store.Name, " ", store.KeyNames(), " ", store.Open)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}
