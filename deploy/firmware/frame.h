/* The serial frame that passby reads (docs/sensors.md), for any little-endian processor. */
#include <stddef.h>
#include <stdint.h>

#define CHANNELS 2
#define SAMPLES 64
#define RATE_HZ 20000

typedef struct __attribute__((packed)) {
    uint8_t sync[2], version, channels;
    uint16_t length;
    uint32_t rate_hz, counter;
    int16_t samples[SAMPLES * CHANNELS];
    uint32_t crc;
} frame_t;

/* Fill in all but the samples. `counter` counts those taken before them, sent or not. */
static void seal(frame_t *frame, uint32_t counter) {
    frame->sync[0] = 0xA5;
    frame->sync[1] = 0x5A;
    frame->version = 1;
    frame->channels = CHANNELS;
    frame->length = SAMPLES;
    frame->rate_hz = RATE_HZ;
    frame->counter = counter;
    uint32_t crc = 0xFFFFFFFF;
    for (size_t at = 0; at < offsetof(frame_t, crc); at++) {
        crc ^= ((const uint8_t *)frame)[at];
        for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    frame->crc = ~crc;
}
