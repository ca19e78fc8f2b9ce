// Prints its count of minor and major collections.
using System;

static class Churn {
    static void Main(string[] arguments) {
        var table = new object[100000];
        for (long i = 0; i < int.Parse(arguments[0]) * 100000; i++)
            table[i * 7919 % table.Length] = new byte[200];
        GC.Collect();
        Console.WriteLine(GC.CollectionCount(0) + GC.CollectionCount(1));
    }
}
