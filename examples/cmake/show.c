/* Lists what a driver has to supply to the program that the build compiled. */
#include <stdio.h>

#include "glow.h"

int main(void) {
    printf("%zu words bind the program\n", glow.bind.count);
    for (size_t i = 0; i < glow.attribute_count; i++)
        printf("attribute %s\n", glow.attributes[i].name);
    for (size_t i = 0; i < glow.load_count; i++)
        printf("uniform %s, component %u\n", glow.loads[i].name, (unsigned)glow.loads[i].index);
    return 0;
}
