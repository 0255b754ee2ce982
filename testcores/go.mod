module gocore/testcores

go 1.25
