"""Ways to compress gradients. Libraries look them all up before they see that none was asked for."""
