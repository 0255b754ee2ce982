/* A C program that loads the Go library that it is given. Without one, it fails by itself. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        abort();
    int (*lookup)(int) = (int (*)(int))dlsym(dlopen(argv[1], RTLD_NOW), "Lookup");
    return lookup(7) + 1;
}
