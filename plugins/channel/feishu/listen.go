package feishu

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const defaultPingSecs = 120

type storeFunc = func(*reefv1.Batch) error

func (b *bot) Listen(ctx context.Context, cursor string, store storeFunc) error {
	if _, err := b.identify(ctx); err != nil {
		return err
	}
	b.trail.resume(cursor, b.settings.AppID)
	catchUp := func() error { return b.catchUp(ctx, b.trail.position(), store) }
	// The cursor moves only once all that was missed is stored.
	advance := func(batch *reefv1.Batch) error {
		batch.Cursor = encode(b.trail.position())
		return store(batch)
	}
	if b.settings.usesWebhook() {
		return b.listenToWebhook(ctx, catchUp, advance)
	}
	return b.listenToSocket(ctx, catchUp, advance)
}

func (b *bot) listenToSocket(ctx context.Context, catchUp func() error, store storeFunc) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, err := b.connect(ctx) // It comes first, so that nothing falls between the history and the events.
	if err == nil {
		err = catchUp()
	}
	if err == nil {
		err = store(&reefv1.Batch{})
	}
	for err == nil {
		err = c.receive(func(payload []byte) error { return b.take(ctx, payload, store) })
	}
	return err
}

func (b *bot) take(ctx context.Context, payload []byte, store storeFunc) error {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		b.log.Info("An unreadable event is skipped", "cause", err)
		return nil
	}
	messages, err := b.messagesOf(ctx, &e)
	if err != nil || len(messages) == 0 {
		return err
	}
	return store(&reefv1.Batch{Messages: messages})
}

// connection is the long connection.
type connection struct {
	*chatapi.Socket
	skip     func(message string, details ...any)
	joiner   joiner
	pingSecs atomic.Int64
}

type clientConfig struct{ PingInterval int64 }

func (b *bot) connect(ctx context.Context) (*connection, error) {
	var endpoint struct {
		Data struct {
			URL          string
			ClientConfig clientConfig
		}
	}
	service := b.service.For("long connection")
	err := service.Call(ctx, chatapi.Request{
		URL:  b.settings.APIURL + "/callback/ws/endpoint",
		Body: object{"AppID": b.settings.AppID, "AppSecret": b.settings.AppSecret},
	}, &endpoint)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(endpoint.Data.URL)
	if err != nil || address.Host == "" {
		return nil, service.Fail(chatapi.Unreachable, "gave no address to connect to", "")
	}
	c := &connection{skip: b.log.Info, joiner: joiner{}}
	if c.Socket, err = service.Dial(ctx, endpoint.Data.URL, nil); err != nil {
		return nil, err
	}
	c.pingSecs.Store(defaultPingSecs)
	c.configure(endpoint.Data.ClientConfig)
	serviceID, _ := strconv.ParseUint(address.Query().Get("service_id"), 10, 31)
	go c.ping(ctx, pingFrame(serviceID))
	return c, nil
}

func (c *connection) configure(config clientConfig) {
	if config.PingInterval > 0 {
		c.pingSecs.Store(config.PingInterval)
	}
}

func (c *connection) ping(ctx context.Context, frame []byte) {
	for c.Write(frame) == nil { // The reader says why it failed.
		if pause.For(ctx, time.Duration(c.pingSecs.Load())*time.Second) != nil {
			return
		}
	}
}

// receive reads one frame. An event is acknowledged once take has returned nil, and is otherwise sent again.
func (c *connection) receive(take func(payload []byte) error) error {
	data, err := c.Read()
	if err != nil {
		return err
	}
	began := time.Now()
	switch f, err := parseFrame(data); {
	case err != nil:
		c.skip("An unreadable frame is skipped", "cause", err)
	case f.headers["type"] == "pong":
		var config clientConfig
		_ = json.Unmarshal(f.payload, &config) // It may have none.
		c.configure(config)
	case f.headers["type"] != "event":
		c.skip("A frame is skipped", "type", f.headers["type"])
	default:
		if payload, whole := c.joiner.join(f); whole {
			if err := take(payload); err != nil {
				return err
			}
			return c.Write(f.ack(time.Since(began)))
		}
	}
	return nil
}
