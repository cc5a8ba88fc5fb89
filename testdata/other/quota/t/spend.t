use Quota;
exit(Quota::remaining(10, 4) == 6 && !defined Quota::remaining(1, 2) ? 0 : 1);
