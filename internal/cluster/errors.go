package cluster

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"

	"tweetner/config"
)

// ErrDenied is in the chain of an error that a missing permission caused.
var ErrDenied = errors.New("not authorized")

// Denied names the permission that the cluster's ACLs must grant.
func Denied(operation, resource, name string) error {
	return fmt.Errorf("%w: grant this Kafka principal %s on %s %q", ErrDenied, operation, resource, name)
}

// refusedLogin explains err if waiting cannot mend it, and otherwise returns nil.
func refusedLogin(err error, settings config.Kafka) error {
	var op *net.OpError
	switch {
	case errors.Is(err, kafka.SASLAuthenticationFailed):
		return fmt.Errorf("SASL %s authentication failed for user %q; check the user and the password", settings.SASL, settings.User)
	case errors.Is(err, kafka.UnsupportedSASLMechanism):
		return fmt.Errorf("the broker does not offer SASL %s; check --kafka-sasl", settings.SASL)
	case errors.Is(err, kafka.IllegalSASLState):
		return errors.New("this listener does not use SASL; check the port and --kafka-sasl")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("the broker's certificate does not verify; check --kafka-tls-ca and the host name: %w", err)
	case errors.As(err, new(tls.RecordHeaderError)):
		return errors.New("this listener does not use TLS; check the port and --kafka-tls")
	case errors.As(err, &op) && op.Op == "remote error": // a TLS alert
		return fmt.Errorf("the broker refused the TLS handshake; check the client certificate, --kafka-tls-cert: %w", err)
	}
	return nil
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// explainHangUp lists what a listener may want when it closes the connection without a word.
func explainHangUp(err error, secure bool, settings config.Kafka) error {
	wants := []string{"TLS (--kafka-tls)"}
	if secure {
		wants = []string{"no TLS", "a client certificate that it trusts (--kafka-tls-cert)"}
	}
	if settings.User == "" {
		wants = append(wants, "SASL (--kafka-sasl)")
	} else {
		wants = append(wants, "another user or password for SASL authentication")
	}
	return fmt.Errorf("the broker keeps closing the connection; it may expect %s: %w", strings.Join(wants, ", or "), err)
}
