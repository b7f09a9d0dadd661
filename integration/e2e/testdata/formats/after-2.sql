SELECT * FROM climbs;
