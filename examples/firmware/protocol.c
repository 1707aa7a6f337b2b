#include "protocol.h"

enum { LINE_SIZE = 160, LAST_PIN = 255 };

/* Part of the line: a string without its quotes, a number or a word. */
typedef struct {
    const char *start, *end;
} Text;

typedef struct {
    Text id, cmd, pin, value;
} Request;

static bool equals(Text text, const char *word) {
    for (const char *c = text.start; c != text.end; c++, word++) {
        if (*c != *word) {
            return false;
        }
    }
    return *word == '\0';
}

/* It gives -1 for anything but a whole number from 0 to most. */
static int number(Text text, int most) {
    int n = text.start == text.end ? -1 : 0;
    for (const char *c = text.start; c != text.end; c++) {
        if (*c < '0' || *c > '9' || (n = 10 * n + (*c - '0')) > most) {
            return -1;
        }
    }
    return n;
}

static void skip_spaces(const char **at) {
    while (**at == ' ' || **at == '\t') {
        ++*at;
    }
}

static bool take(const char **at, char wanted) {
    skip_spaces(at);
    if (**at != wanted) {
        return false;
    }
    ++*at;
    return true;
}

static bool in_word(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || c == '-' || c == '.'; }

static bool take_scalar(const char **at, Text *text) {
    const bool quoted = take(at, '"');
    const char *c = *at;
    while (quoted ? *c != '"' && *c != '\0' : in_word(*c)) {
        c += c[0] == '\\' && c[1] != '\0' ? 2 : 1;
    }
    *text = (Text){*at, c};
    *at = c;
    return quoted ? take(at, '"') : text->start != c;
}

/* The only object within a request is its args, so this calls itself once at most. */
static bool take_object(const char **at, Request *request, bool is_args) {
    if (!take(at, '{')) {
        return false;
    }
    if (take(at, '}')) {
        return true;
    }
    do {
        Text key, value;
        if (!take_scalar(at, &key) || !take(at, ':')) {
            return false;
        }
        skip_spaces(at);
        if (!is_args && equals(key, "args") && **at == '{') {
            if (!take_object(at, request, true)) {
                return false;
            }
        } else if (!take_scalar(at, &value)) {
            return false;
        } else if (equals(key, is_args ? "pin" : "id")) {
            *(is_args ? &request->pin : &request->id) = value;
        } else if (equals(key, is_args ? "value" : "cmd")) {
            *(is_args ? &request->value : &request->cmd) = value;
        }
    } while (take(at, ','));
    return take(at, '}');
}

static void send(const char *text) {
    while (*text != '\0') {
        board_send(*text++);
    }
}

static void send_number(int n) {
    if (n >= 10) {
        send_number(n / 10);
    }
    board_send((char)('0' + n % 10));
}

static void begin_reply(Text id, bool ok) {
    send("{\"id\":\"");
    for (const char *c = id.start; c != id.end; c++) {
        board_send(*c);
    }
    send(ok ? "\",\"ok\":true,\"result\":\"" : "\",\"ok\":false,\"result\":\"\",\"error\":\"");
}

static void end_reply(void) { send("\"}\n"); }

static void reply(Text id, bool ok, const char *text) {
    begin_reply(id, ok);
    send(text);
    end_reply();
}

/* The result is a string that holds JSON. */
static void reply_capabilities(Text id) {
    const char *separator = "";
    begin_reply(id, true);
    send("{\\\"gpio\\\":[");
    for (int pin = 0; pin <= LAST_PIN; pin++) {
        if (board_has_pin((uint8_t)pin)) {
            send(separator);
            send_number(pin);
            separator = ",";
        }
    }
    send("]");
    if (board_led() >= 0) {
        send(",\\\"led_pin\\\":");
        send_number(board_led());
    }
    send("}");
    end_reply();
}

static void serve_pin(const Request *request, bool writes) {
    const int pin = number(request->pin, LAST_PIN);
    const int value = number(request->value, 1);
    if (pin < 0 || !board_has_pin((uint8_t)pin)) {
        reply(request->id, false, "no such pin");
    } else if (!writes) {
        reply(request->id, true, board_read((uint8_t)pin) ? "1" : "0");
    } else if (value < 0) {
        reply(request->id, false, "the value must be 0 or 1");
    } else if (board_write((uint8_t)pin, value == 1)) {
        reply(request->id, true, "done");
    } else {
        reply(request->id, false, "that pin is only an input");
    }
}

static void serve(const char *line, bool damaged) {
    const Text none = {line, line};
    Request request = {none, none, none, none};
    if (!take_object(&line, &request, false) || !take(&line, '\0') || damaged) {
        reply(request.id, false, "the request is damaged or too long");
    } else if (equals(request.cmd, "ping")) {
        reply(request.id, true, "pong");
    } else if (equals(request.cmd, "capabilities")) {
        reply_capabilities(request.id);
    } else if (equals(request.cmd, "gpio_read")) {
        serve_pin(&request, false);
    } else if (equals(request.cmd, "gpio_write")) {
        serve_pin(&request, true);
    } else {
        reply(request.id, false, "unknown command");
    }
}

void reef_receive(char byte) {
    static char line[LINE_SIZE];
    static uint8_t length;
    static bool damaged;

    if (byte == '\n' || byte == '\r') {
        line[length] = '\0';
        if (length > 0) {
            serve(line, damaged);
        }
        length = 0;
        damaged = false;
    } else if (byte == REEF_LOST || length == LINE_SIZE - 1) {
        damaged = true;
    } else {
        line[length++] = byte;
    }
}
