package Quota;
use strict;

sub remaining {
    my ($balance, $amount) = @_;
    return undef if $amount > $balance;
    return $balance - $amount;
}

1;
