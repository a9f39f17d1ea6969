package enginetest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
)

// KeyPair writes a key, or a new one of P-256 for nil, in PEM as openssl does.
func KeyPair(key crypto.Signer) (private, public string) {
	if key == nil {
		key, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	// The standard library's keys always have these forms.
	whole, _ := x509.MarshalPKCS8PrivateKey(key)
	half, _ := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: whole})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: half}))
}
