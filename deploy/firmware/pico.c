/* An example digitiser: a Raspberry Pi Pico samples GP26 and GP27 and sends frames over USB.
 * It has NOT run on a board, nor been built against the Pico SDK.
 *
 * Link pico_stdlib and hardware_adc, with pico_enable_stdio_usb. Each input needs an amplifier
 * that centres it on 1.65 V, and a low-pass filter below 10 kHz.
 */
#include <stdio.h>

#include "frame.h"
#include "hardware/adc.h"
#include "hardware/irq.h"
#include "pico/stdio_usb.h"
#include "pico/stdlib.h"

#define RING 32 /* frames: a tenth of a second */

static volatile int16_t ring[RING][SAMPLES * CHANNELS];
static volatile uint32_t filled;

static void take_samples(void) {
    static uint32_t at;
    while (!adc_fifo_is_empty()) {
        ring[filled % RING][at] = (adc_fifo_get() - 2048) * 16;
        if (++at == SAMPLES * CHANNELS) at = 0, filled++;
    }
}

int main(void) {
    /* Not stdio_init_all(): it also starts the UART, and each write then waits for 115,200 baud. */
    stdio_usb_init();
    stdio_set_translate_crlf(&stdio_usb, false); /* or each 0x0A gains a 0x0D */

    adc_init();
    adc_gpio_init(26);
    adc_gpio_init(27);
    adc_select_input(0);
    adc_set_round_robin(0x3);
    adc_set_clkdiv(48000000 / (RATE_HZ * CHANNELS) - 1);
    adc_fifo_setup(true, false, 1, false, false);
    irq_set_exclusive_handler(ADC_IRQ_FIFO, take_samples);
    irq_set_priority(ADC_IRQ_FIFO, PICO_HIGHEST_IRQ_PRIORITY); /* a lost sample swaps the channels */
    adc_irq_set_enabled(true);
    irq_set_enabled(ADC_IRQ_FIFO, true);
    adc_run(true);

    for (uint32_t sent = 0;; sent++) {
        while (sent == filled) tight_loop_contents();
        if (filled - sent > RING - 2) sent = filled - 1; /* the counter shows the loss */
        frame_t frame;
        for (int at = 0; at < SAMPLES * CHANNELS; at++) frame.samples[at] = ring[sent % RING][at];
        seal(&frame, sent * SAMPLES);
        fwrite(&frame, sizeof frame, 1, stdout);
        fflush(stdout);
    }
}
