struct Lamp {
    vec3 direction;
    vec3 color;
};

uniform Lamp lamps[LAMPS];

vec3 lighting(vec3 normal) {
    vec3 sum = vec3(0.125);
    for (int i = 0; i < LAMPS; i++)
        sum += lamps[i].color * max(dot(normal, lamps[i].direction), 0.0);
    return sum;
}
