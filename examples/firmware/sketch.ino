// The ESP32, or another board of the Arduino framework. `make sketch` puts this beside the protocol's files.
#include <Arduino.h>

#include "protocol.h"

static uint64_t outputs;

bool board_has_pin(uint8_t pin) {
#ifdef CONFIG_IDF_TARGET_ESP32
    // 1 and 3 carry the protocol, and 6 to 11 the flash. 16 and 17 are left to the modules that have PSRAM on them.
    return pin < 40 && digitalPinIsValid(pin) && pin != 1 && pin != 3 && (pin < 6 || pin > 11) && pin != 16 && pin != 17;
#elif defined(ESP32)
#error "This variant of the ESP32 has its flash on other pins: list the free ones here."
#else
    return pin >= 2 && pin < NUM_DIGITAL_PINS && pin < 64;
#endif
}

int board_led(void) {
#ifdef LED_BUILTIN
    return LED_BUILTIN;
#else
    return -1;
#endif
}

bool board_read(uint8_t pin) {
    if ((outputs >> pin & 1) == 0) {
        pinMode(pin, INPUT);
    }
    return digitalRead(pin) == HIGH;
}

bool board_write(uint8_t pin, bool high) {
#ifdef ESP32
    if (!digitalPinCanOutput(pin)) {
        return false;
    }
#endif
    if ((outputs >> pin & 1) == 0) {
        pinMode(pin, OUTPUT);
        outputs |= 1ULL << pin;
    }
    digitalWrite(pin, high ? HIGH : LOW);
    return true;
}

void board_send(char byte) { Serial.write(byte); }

void setup() { Serial.begin(115200); }

void loop() {
    while (Serial.available() > 0) {
        reef_receive(static_cast<char>(Serial.read()));
    }
}
