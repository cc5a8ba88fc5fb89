module example.invalid/pages

go 1.19
