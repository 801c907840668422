/** In descending order of popularity. Prices are in rupees, and are per kilogram if `isSoldByWeight` is set. */
export const MENU: readonly { name: string; price: number; isSoldByWeight?: boolean }[] = [
  { name: 'Chicken Burger', price: 250 },
  { name: 'Cold Drink', price: 80 },
  { name: 'French Fries', price: 119.5 },
  { name: 'Masala Chai', price: 35 },
  { name: 'Paneer Wrap', price: 189 },
  { name: 'Veg Burger', price: 149.99 },
  { name: 'Filter Coffee', price: 60 },
  { name: 'Masala Dosa', price: 140 },
  { name: 'Chicken Biryani', price: 329 },
  { name: 'Mango Lassi', price: 95 },
  { name: 'Samosa', price: 24.75 },
  { name: 'स्पेशल थाली', price: 399 },
  { name: 'Crème Caramel', price: 129 },
  { name: 'Kaju Katli', price: 960, isSoldByWeight: true },
];

/** The relative order volume in each hour of the day, starting at midnight. */
export const HOURLY_ORDER_WEIGHTS = [2, 1, 0, 0, 0, 0, 1, 3, 6, 7, 6, 9, 16, 18, 12, 7, 7, 9, 12, 17, 19, 15, 8, 4];
